"""Version spaces by plain enumeration. A hypothesis is the set of the instances that it matches."""

from itertools import combinations, product

import oracle


def values_under(member, hierarchy):
    if member not in hierarchy:
        return frozenset([member])
    return frozenset().union(*(values_under(child, hierarchy) for child in hierarchy[member]))


def conditions(domain, kind):
    """`kind` is "conjunctive", "sets", "ordered" or a hierarchy. An ordered domain is in order."""
    found = {frozenset(domain), *(frozenset([value]) for value in domain)}
    if kind == "sets":
        found |= {frozenset(some) for n in range(2, len(domain)) for some in combinations(domain, n)}
    elif kind == "ordered":
        known = [value for value in domain if value is not None]
        found |= {frozenset(known[start:stop]) for start, stop in combinations(range(len(known) + 1), 2)}
    elif kind != "conjunctive":
        found |= {values_under(node, kind) for node in kind}
    return found


def hypotheses(domains, kinds):
    return {frozenset(product(*sides)) for sides in product(*map(conditions, domains, kinds))} | {frozenset()}


def concepts(domains):
    instances = list(product(*domains))
    return {frozenset(some) for n in range(len(instances) + 1) for some in combinations(instances, n)}


def wrong_rows(hypothesis, examples):
    return [number for number, (row, label) in enumerate(examples) if (row in hypothesis) != label]


def members(language, examples, max_errors):
    return {hypothesis for hypothesis in language if len(wrong_rows(hypothesis, examples)) <= max_errors}


def votes(space, row):
    yes = sum(row in hypothesis for hypothesis in space)
    return yes, len(space) - yes


def verdict(yes, no):
    if bool(yes) == bool(no):
        return "undecided"
    return "yes" if yes else "no"


def covers(space):
    """The pairs (upper, lower) with no hypothesis of the space between them."""
    return {(upper, lower) for upper in space for lower in oracle.maximal({h for h in space if h < upper})}


def accepts(spec, value):
    if value is None:
        return spec.get("missing", False)
    if spec.keys().isdisjoint(["gt", "ge", "le", "lt"]):
        return oracle.accepts(spec, value)
    rank = spec["order"].index if "order" in spec else lambda value: value
    if "order" in spec and value not in spec["order"]:
        return False
    return not (
        ("gt" in spec and rank(value) <= rank(spec["gt"]))
        or ("ge" in spec and rank(value) < rank(spec["ge"]))
        or ("le" in spec and rank(value) > rank(spec["le"]))
        or ("lt" in spec and rank(value) >= rank(spec["lt"]))
    )


def extension(rule, domains):
    specs = rule.to_dict()
    sides = [
        [value for value in domain if f"x{f}" not in specs or accepts(specs[f"x{f}"], value)]
        for f, domain in enumerate(domains)
    ]
    return frozenset(product(*sides))
