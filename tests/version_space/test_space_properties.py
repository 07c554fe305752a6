"""Every combination of the options, against plain enumeration."""

import pickle
import re
from datetime import date
from itertools import product
from math import prod
from random import Random

import enumeration
import numpy as np
import oracle
import pytest
from enumeration import extension

from gabil import VersionSpace

pytestmark = pytest.mark.filterwarnings("ignore:the version space is empty")

ORDERS = [[2, 4, 6, 8], [-0.5, 0, 7, None], [4, 6], [4], ["low", "mid", "high"], [date(2024, n, 1) for n in (1, 2, 3)]]
TREES = [
    (list("abcd"), {"ab": ["a", "b"], "abc": ["c", "ab"]}),
    (list("abcd"), {"all": ["ad", "bc"], "ad": ["a", "d"], "bc": ["same"], "same": ["b", "c"]}),
    (["a", "b", None], {"lone": ["a"], "other": [None, "b"]}),
    (["a"], {"lone": ["a"]}),
]
OPTIONS = list(product(["conjunctive", "sets"], [False, True], [False, True], [0, 1, 2, 3]))


class Case:
    """Random features of the kinds asked for, and noisy examples of a random concept."""

    def __init__(self, random, language, has_order, has_tree, max_errors):
        self.random, self.language, self.max_errors = random, language, max_errors
        makers = [self.nominal, *[self.ordered][:has_order], *[self.tree][:has_tree]]
        while True:
            features = [make() for make in (*makers[1:], *random.choices(makers, k=random.randint(0, 3)))]
            random.shuffle(features)
            if features and prod(len(enumeration.conditions(*feature)) for feature in features) <= 350:
                break
        self.domains, self.kinds = map(list, zip(*features, strict=True))
        self.instances, self.hypotheses = list(product(*self.domains)), self.hypotheses_over(self.domains)
        concept = random.choice(sorted((sorted(h, key=str) for h in self.hypotheses), key=str))
        rows = [random.choice(random.choice([concept, self.instances, self.instances]) or self.instances)
                for _ in range(random.randint(2, 6 + 4 * max_errors))]  # fmt: skip
        self.examples = [(row, (row in concept) != (random.random() < 0.1)) for row in rows]
        self.members = enumeration.members(self.hypotheses, self.examples, max_errors)

    def nominal(self):
        return ["a", "b", None][: self.random.randint(2, 3)], self.language

    def ordered(self):
        return self.random.choice(ORDERS), "ordered"

    def tree(self):
        return self.random.choice(TREES)

    def hypotheses_over(self, domains):
        return enumeration.hypotheses(domains, self.kinds)

    def space(self, *batches, declared=None):
        space = VersionSpace(
            self.language,
            self.domains if declared is None else declared,
            True,
            ordered=[f for f, kind in enumerate(self.kinds) if kind == "ordered"],
            hierarchies={f"x{f}": kind for f, kind in enumerate(self.kinds) if isinstance(kind, dict)},
            max_errors=self.max_errors,
        )
        for batch in batches:
            space.partial_fit(*zip(*batch, strict=True))
        return space

    def lazily_declared(self):
        """Only what cannot be learnt from the rows."""
        is_text = [
            kind == "ordered" and isinstance(d[0], str) for d, kind in zip(self.domains, self.kinds, strict=True)
        ]
        return [domain if needed else None for domain, needed in zip(self.domains, is_text, strict=True)]

    def extensions(self, rules):
        found = [extension(rule, self.domains) for rule in rules]
        assert len(found) == len(set(found))
        return set(found)


def cases(options, n):
    return (Case(Random(f"{options} {seed}"), *options) for seed in range(n))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_members_boundaries_and_votes(options):
    for case in cases(options, 10):
        first, *rest = case.random.sample(case.examples, len(case.examples))
        space = pickle.loads(pickle.dumps(case.space([first]).merge(case.space(rest))))
        assert case.extensions(space.members()) == case.members
        assert (space.count(), space.is_empty) == (len(case.members), not case.members)
        assert space.has_converged == (len(case.members) == 1)
        assert case.extensions(space.specific_boundary()) == oracle.minimal(case.members)
        assert case.extensions(space.general_boundary()) == oracle.maximal(case.members)
        votes = [enumeration.votes(case.members, row) for row in case.instances]
        assert space.votes(case.instances) == votes
        assert space.decide(case.instances).tolist() == [enumeration.verdict(*vote) for vote in votes]
        if case.members and len(space.classes_) == 2:
            assert space.predict(case.instances).tolist() == [yes > no for yes, no in votes]
        best = max(map(min, votes))
        assert space.next_query(case.instances) == (list(map(min, votes)).index(best) if best else None)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_fewest_errors_and_the_conflict(options):
    for case in cases(options, 6):
        examples = [(row, label != (case.random.random() < 0.25)) for row, label in case.examples]
        space = case.space(examples)
        wrong = [enumeration.wrong_rows(hypothesis, examples) for hypothesis in case.hypotheses]
        assert space.min_errors_ == min(map(len, wrong))
        assert space.misfits_ in wrong
        assert space.is_empty == (space.min_errors_ > case.max_errors) == bool(space.conflict_)
        conflict = [examples[row] for row in space.conflict_]
        if conflict:
            assert not enumeration.members(case.hypotheses, conflict, 0)
            assert all(enumeration.members(case.hypotheses, set(conflict) - {spared}, 0) for spared in conflict)


@pytest.mark.parametrize("options", [options for options in OPTIONS if options[1]], ids=str)
def test_a_new_ordered_value_is_answered_as_if_the_domain_held_it(options):
    for case in cases(options, 5):
        space = case.space(case.examples)
        for _ in range(3):
            row, domains = list(case.random.choice(case.instances)), list(case.domains)
            for f, domain in enumerate(domains):
                if case.kinds[f] == "ordered" and isinstance(domain[0], int | float):
                    row[f] = case.random.choice([-1, 3, 5, 6.5, 9, None, domain[0]])
                    domains[f] = sorted({*domain, row[f]}, key=lambda value: (value is None, value))
            members = enumeration.members(case.hypotheses_over(domains), case.examples, case.max_errors)
            votes = enumeration.votes(members, tuple(row))
            assert (space.votes([row]), space.decide([row]).tolist()) == ([votes], [enumeration.verdict(*votes)])


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_an_unseen_nominal_value_satisfies_only_an_open_feature(options):
    for case in cases(options, 3):
        nominal = [f for f, kind in enumerate(case.kinds) if kind != "ordered"]
        for f in nominal[:1]:
            rows = [(*row[:f], "new", *row[f + 1 :]) for row in case.instances]
            twins = [{(*row[:f], value, *row[f + 1 :]) for value in case.domains[f]} for row in rows]
            ayes = [sum(instances <= member for member in case.members) for instances in twins]
            votes = [(yes, len(case.members) - yes) for yes in ayes]
            space = case.space(case.examples)
            assert space.votes(rows) == votes
            assert space.decide(rows).tolist() == [enumeration.verdict(*vote) for vote in votes]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_forgetting_equals_never_having_seen(options):
    def answers(space):
        boundaries = [sorted(map(str, rules)) for rules in (space.specific_boundary(), space.general_boundary())]
        return space.domains_, space.classes_.tolist(), space.count(), boundaries, space.votes(case.instances)

    for case in cases(options, 4):
        extra = [(case.random.choice(case.instances), case.random.random() < 0.5) for _ in range(3)]
        mixed = case.random.sample(case.examples + extra, len(case.examples) + 3)
        space = case.space(mixed[:2], mixed[2:], declared=case.lazily_declared())
        space.forget(*zip(*extra[:1], strict=True)).forget(*zip(*extra[1:], strict=True))
        assert answers(space) == answers(case.space(case.examples, declared=case.lazily_declared()))
        assert answers(space.partial_fit(*zip(*extra, strict=True))) == answers(
            case.space(mixed, declared=case.lazily_declared())
        )


@pytest.mark.parametrize("options", [options for options in OPTIONS if options[3] == 1], ids=str)
def test_the_lattice_the_diagram_and_the_trace(options):
    for case in cases(options, 3):
        blank, space = case.space(), case.space(case.examples)
        rules = {extension(rule, case.domains): rule for rule in blank.members()}
        assert set(rules) == case.hypotheses
        for a, b in (case.random.choices(list(rules), k=2) for _ in range(8)):
            assert (rules[a] in space) == (a in case.members)
            assert case.extensions(blank.generalisations(rules[a])) == oracle.minimal({h for h in rules if h > a})
            assert case.extensions(blank.specialisations(rules[a])) == oracle.maximal({h for h in rules if h < a})
            assert blank.join(rules[a], rules[b]) == rules[min((h for h in rules if h >= a | b), key=len)]
            assert blank.meet(rules[a], rules[b]) == rules[a & b]
        text = str(space.diagram(400))
        assert (text.count("label"), text.count("->")) == (len(case.members), len(enumeration.covers(case.members)))
        for n_rows, step in enumerate(space.trace(400)):
            members = enumeration.members(case.hypotheses, case.examples[:n_rows], case.max_errors)
            listed = [len(re.findall(r"\(", line)) for line in step.split("\n")[1:]]
            assert listed == [len(oracle.minimal(members)), len(oracle.maximal(members))]


@pytest.mark.parametrize("seed", range(30))
def test_the_unbiased_space_with_errors(seed):
    random, domains = Random(seed), [["a", "b", None], [0, 1]]
    instances, max_errors = list(product(*domains)), random.randint(0, 5)
    examples = [(row, (row[1] == 0) != (random.random() < 0.2)) for row in random.choices(instances, k=12)]
    members = enumeration.members(enumeration.concepts(domains), examples, max_errors)
    space = VersionSpace("unbiased", domains, True, max_errors=max_errors).fit(*zip(*examples, strict=True))
    votes = [enumeration.votes(members, row) for row in instances]
    assert (space.count(), space.has_converged, space.votes(instances)) == (len(members), len(members) == 1, votes)
    assert space.decide(instances).tolist() == [enumeration.verdict(*vote) for vote in votes]
    assert space.min_errors_ == min(len(enumeration.wrong_rows(h, examples)) for h in enumeration.concepts(domains))
    if members:
        assert space.predict_proba(instances)[:, 1].tolist() == [yes / (yes + no) for yes, no in votes]


@pytest.mark.parametrize("seed", range(12))
def test_more_deciding_rows_than_a_word_holds(seed):
    """Noisy labels and a large allowance, against a table of all hypotheses by all instances."""
    random = np.random.default_rng(seed)
    domains, kinds = [[*range(6), None], list("abcd"), list(range(4))], ["ordered", TREES[0][1], "sets"]
    instances = list(product(*domains))
    sides = [
        np.array([[value in side for value in domain] for side in enumeration.conditions(domain, kind)])
        for domain, kind in zip(domains, kinds, strict=True)
    ]
    table = np.einsum("ai,bj,ck->abcijk", *sides).reshape(-1, len(instances))
    table = np.vstack([table, np.zeros(len(instances), bool)])
    rows = random.integers(len(instances), size=150)
    y = table[random.integers(len(table)), rows] ^ (random.random(150) < 0.08)
    errors = (table[:, rows] != y).sum(axis=1)
    max_errors = int(errors.min()) + seed % 4
    members = table[errors <= max_errors]
    space = VersionSpace("sets", domains, True, ordered=[0], hierarchies={1: kinds[1]}, max_errors=max_errors)
    space.fit([instances[row] for row in rows], y)
    assert (space.min_errors_, space.count()) == (errors.min(), len(members))
    votes = [(yes, len(members) - yes) for yes in members.sum(axis=0).tolist()]
    assert space.votes(instances) == votes
    assert space.decide(instances).tolist() == [enumeration.verdict(*vote) for vote in votes]
    expected = {frozenset(instances[i] for i in np.flatnonzero(member)) for member in members}
    assert {extension(rule, domains) for rule in space.specific_boundary()} == oracle.minimal(expected)
    assert {extension(rule, domains) for rule in space.general_boundary()} == oracle.maximal(expected)
