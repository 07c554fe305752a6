import pickle
import warnings
from itertools import islice, product
from random import Random
from xml.etree import ElementTree

import numpy as np
import oracle
import pytest

from gabil import BudgetError, Rule, VersionSpace, datasets


def texts(rules):
    return sorted(map(str, rules))


def haussler(k):
    return np.r_[np.ones((1, 2 * k), int), 1 - np.eye(k, dtype=int).repeat(2, axis=1)], [1] + [0] * k


def test_mushrooms():
    X, y = datasets.mushrooms()
    space = VersionSpace()
    assert [VersionSpace().fit(X[:n], y[:n]).count() for n in (1, 2, 3, 4)] == [64, 32, 28, 6]
    assert list(space.fit(X, y).trace())[-1].split("\n")[1:] == [
        "  S: (red,small,?,humid,?,?)",
        "  G: (red,?,?,?,?,?) (?,small,?,?,?,?)",
    ]
    assert (str(space.diagram()).count("label"), str(space.diagram()).count("->")) == (6, 7)


def test_enjoy_sport():
    X, y = datasets.enjoy_sport()
    domains = [["Sunny", "Cloudy", "Rainy"], ["Warm", "Cold"], ["Normal", "High"], ["Strong", "Light"]]
    space = VersionSpace(domains=[*domains, ["Warm", "Cool"], ["Same", "Change"]])
    assert space.count() == 973
    assert [space.partial_fit(X[[n]].tolist(), y[[n]]).count() for n in range(4)] == [64, 32, 28, 6]
    assert texts(space.specific_boundary()) == ["x0 = Sunny AND x1 = Warm AND x3 = Strong"]
    assert texts(space.general_boundary()) == ["x0 = Sunny", "x1 = Warm"]
    queries = [
        ["Sunny", "Warm", "Normal", "Strong", "Cool", "Change"],
        ["Rainy", "Cold", "Normal", "Light", "Warm", "Same"],
        ["Sunny", "Warm", "Normal", "Light", "Warm", "Same"],
        ["Sunny", "Cold", "Normal", "Strong", "Warm", "Same"],
    ]
    assert space.votes(queries) == [(6, 0), (0, 6), (3, 3), (2, 4)]
    assert space.decide(queries).tolist() == ["yes", "no", "undecided", "undecided"]
    assert (space.next_query(queries), space.next_query(queries[:2])) == (2, None)


def test_negatives_first():
    space = VersionSpace(domains=[list("abc"), list("xy")]).fit([["a", "x"]], [False])
    assert (space.count(), texts(space.specific_boundary())) == (9, ["FALSE"])
    assert texts(space.general_boundary()) == ["x0 = b", "x0 = c", "x1 = y"]
    space.partial_fit([["b", "y"]], [True])
    assert (space.count(), texts(space.specific_boundary())) == (3, ["x0 = b AND x1 = y"])
    assert (texts(space.general_boundary()), space.votes([["b", "x"]])) == (["x0 = b", "x1 = y"], [(1, 2)])


def test_a_collapse_names_its_rows_and_predicts_the_prior():
    with pytest.warns(UserWarning, match="rows 0, 1, 2"):
        space = VersionSpace().fit([[0, 1], [1, 0], [0, 0]], [1, 1, 0])
    assert (space.is_empty, space.count(), list(space.general_boundary())) == (True, 0, [])
    with pytest.warns(UserWarning, match="prior"):
        assert np.allclose(space.predict_proba([[0, 0]]), [1 / 3, 2 / 3])


def test_g_needs_pairs():
    space = VersionSpace().fit([[1, 1, 1, 1], [0, 0, 1, 1], [1, 1, 0, 0]], [1, 0, 0])
    assert space.count() == 9
    assert texts(space.general_boundary()) == [f"x{i} = 1 AND x{j} = 1" for i in (0, 1) for j in (2, 3)]


def test_hausslers_exponential_boundary():
    X, y = haussler(30)
    space = VersionSpace().fit(X, y)
    assert (space.count(), space.votes([[0] + [1] * 59])) == (3**30, [(3**29, 2 * 3**29)])
    general = set(islice(space.general_boundary(), 1000))
    assert len(general) == 1000
    assert all(rule.n_conditions == 30 and rule in space for rule in islice(general, 20))
    assert len(set(VersionSpace().fit(*haussler(8)).general_boundary())) == 2**8
    assert repr(space) == "VersionSpace()"
    assert list(space.trace(2))[-1].endswith("...")
    with pytest.raises(BudgetError, match="Raise max_members"):
        space.diagram()


def test_a_hard_count_stops_at_its_budget_but_deciding_does_not():
    random = np.random.default_rng(0)
    X = np.ones((601, 200), int)
    for row in X[1:]:
        row[random.choice(200, 3, replace=False)] = 0
    space = VersionSpace(budget=100_000).fit(X, [1] + [0] * 600)
    query = [[0] + [1] * 199]
    for ask in (space.count, lambda: space.votes(query), lambda: space.predict(query)):
        with pytest.raises(BudgetError, match="budget"):
            ask()
    assert space.decide([*X[:2].tolist(), *query]).tolist() == ["yes", "no", "undecided"]


def test_the_unbiased_space_knows_only_what_it_has_seen():
    space = VersionSpace("unbiased").fit([["a", "x"], ["b", "y"]], [1, 0])
    rows = [["a", "x"], ["b", "y"], ["a", "y"]]
    assert (space.count(), space.votes(rows)) == (4, [(4, 0), (0, 4), (2, 2)])
    assert space.decide(rows).tolist() == ["yes", "no", "undecided"]
    with pytest.raises(ValueError, match="only predicts"):
        space.general_boundary()


def extension(rule, domains):
    spec = rule.to_dict()
    return frozenset(row for row in product(*domains) if oracle.matches(spec, {f"x{i}": v for i, v in enumerate(row)}))


def random_domains(random):
    return [["a", "b", None][: random.randint(2, 3)] for _ in range(random.randint(1, 3))]


@pytest.mark.filterwarnings("ignore:the version space is empty")
@pytest.mark.parametrize("language", ["conjunctive", "sets"])
@pytest.mark.parametrize("seed", range(100))
def test_against_brute_force(language, seed):
    random = Random(seed)
    domains = random_domains(random)
    instances, concept = list(product(*domains)), random.choice(sorted(oracle.hypotheses(domains, language), key=len))
    rows = random.choices(instances, k=random.randint(2, 7))
    examples = [(row, (row in concept) != (random.random() < 0.07)) for row in rows]
    expected = oracle.version_space(domains, language, examples)

    def learn(*batches):
        space = VersionSpace(language, domains, True)
        for batch in batches:
            space = pickle.loads(pickle.dumps(space.partial_fit(*zip(*batch, strict=True))))
        return space

    shuffled = random.sample(examples, len(examples))
    for space in (learn(*([e] for e in shuffled)), learn(shuffled[:1]).merge(learn(shuffled[1:])), learn(examples)):
        members = list(space.members())
        assert {extension(rule, domains) for rule in members} == expected
        assert (len(members), space.count(), space.is_empty) == (len(expected), len(expected), not expected)
        assert space.has_converged == (len(expected) == 1)
        for rules, wanted in ((space.general_boundary(), oracle.maximal), (space.specific_boundary(), oracle.minimal)):
            found = [extension(rule, domains) for rule in rules]
            assert (set(found), len(found)) == (wanted(expected), len(wanted(expected)))
        votes = [(sum(row in h for h in expected), sum(row not in h for h in expected)) for row in instances]
        assert space.votes(instances) == votes
        answers = ["undecided" if bool(yes) == bool(no) else "yes" if yes else "no" for yes, no in votes]
        assert space.decide(instances).tolist() == answers
    for rule in islice(VersionSpace(language, domains).members(), 30):
        assert (rule in space) == (extension(rule, domains) in expected)
    if not expected:
        conflict = [examples[row] for row in space.conflict_]
        assert not oracle.version_space(domains, language, conflict)
        assert all(oracle.version_space(domains, language, set(conflict) - {spared}) for spared in conflict)
    elif len(space.classes_) == 2:
        assert space.predict(instances).tolist() == [yes > no for yes, no in votes]
        assert "undecided" not in answers or min(votes[space.next_query(instances)]) == max(map(min, votes))


@pytest.mark.parametrize("language", ["conjunctive", "sets"])
@pytest.mark.parametrize("domains", [[["a", "b", None]], [["a", "b", "c"], [0, 1]], [[0, 1]] * 3])
def test_the_lattice_against_brute_force(language, domains):
    space = VersionSpace(language, domains)
    covers = {rule: extension(rule, domains) for rule in space.members()}
    everything = set(covers.values())
    assert everything == oracle.hypotheses(domains, language)
    assert (covers[space.top], covers[space.bottom]) == (set(product(*domains)), set())
    for a, of_a in covers.items():
        assert {covers[r] for r in space.generalisations(a)} == oracle.minimal({h for h in everything if h > of_a})
        assert {covers[r] for r in space.specialisations(a)} == oracle.maximal({h for h in everything if h < of_a})
        for b, of_b in covers.items():
            assert {covers[space.join(a, b)]} == oracle.minimal({h for h in everything if h >= of_a | of_b})
            assert covers[space.meet(a, b)] == of_a & of_b
            assert (a <= b) == (of_a <= of_b)


def test_a_rule_outside_the_language_is_named():
    space = VersionSpace(domains={"a": [1, 2, 3]})
    with pytest.raises(ValueError, match="language='sets'"):
        space.join(Rule({"a": {"in": [1, 2]}}), space.top)


def test_values_stay_text_in_diagrams():
    diagram = VersionSpace().fit([['"]; <b>&']], [1]).diagram()
    assert r'[label="S: (\"\\\"]; <b>&amp;\")"' in str(diagram)
    assert r'S: ("\"]; <b>&")' in ElementTree.fromstring(diagram._repr_svg_()).itertext()


def test_an_unseen_value_satisfies_only_an_open_feature():
    with warnings.catch_warnings(action="error"):
        space = VersionSpace().fit([["a", "x"], ["a", "y"], ["b", "x"]], [1, 1, 0])
    assert space.decide([["a", "new"], ["new", "x"]]).tolist() == ["yes", "no"]
