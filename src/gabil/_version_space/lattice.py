"""The rules of one language over fixed domains, ordered by generality."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from gabil._rules.conditions import NOTHING, Interval, ValueSet
from gabil._rules.rule import Rule, rule_of
from gabil._version_space.evidence import Cell

# The values that a rule allows, for each feature that it constrains.
Allowed = dict[str, frozenset[Cell]]


def one_of(values: Iterable[Cell]) -> ValueSet:
    cells = set(values)
    return ValueSet(frozenset(value for value in cells if value is not None), False, None in cells)


class Lattice:
    """With `sets` a feature may allow any values; without, one or all of them."""

    def __init__(self, domains: Mapping[str, Sequence[Cell]], sets: bool) -> None:
        self.domains, self.sets = domains, sets
        self.bottom = rule_of({next(iter(domains)): NOTHING})

    def read(self, rule: Rule) -> Allowed | None:
        """None for a rule that matches nothing. Raises ValueError for one outside the language."""
        if not isinstance(rule, Rule):
            raise TypeError(f"expected a Rule, not {rule!r}")
        if rule.is_empty:
            return None
        allowed = {}
        for name, condition in rule._conditions.items():
            if name not in self.domains:
                raise ValueError(f"the rule tests {name!r}, which is not a feature of this version space")
            if isinstance(condition, Interval):
                raise ValueError(f"the rule tests {name!r} against a threshold, but every value is nominal here")
            domain = self.domains[name]
            for value in () if condition.negated else condition.values.difference(domain):
                raise ValueError(f"the rule names {value!r}, which is outside the domain of {name!r}")
            values = frozenset(filter(condition.accepts, domain))
            if not self.sets and 1 < len(values) < len(domain):
                raise ValueError(f"the rule allows several values of {name!r}, which needs language='sets'")
            if len(values) < len(domain) or (len(values) == 1 and not self.sets and not condition.negated):
                allowed[name] = values
        return allowed if all(allowed.values()) else None

    def write(self, allowed: Allowed | None) -> Rule:
        """The least general rule of the language that allows these values."""
        if allowed is None or not all(allowed.values()):
            return self.bottom
        return rule_of({
            name: one_of(allowed[name])
            for name, domain in self.domains.items()
            if name in allowed and (len(allowed[name]) < len(domain) if self.sets else len(allowed[name]) == 1)
        })  # fmt: skip

    def join(self, a: Rule, b: Rule) -> Rule:
        one, other = self.read(a), self.read(b)
        if one is None or other is None:
            return self.write(other if one is None else one)
        return self.write({name: values | other[name] for name, values in one.items() if name in other})

    def meet(self, a: Rule, b: Rule) -> Rule:
        one, other = self.read(a), self.read(b)
        if one is None or other is None:
            return self.bottom
        return self.write(one | {name: values & one.get(name, values) for name, values in other.items()})

    def generalisations(self, allowed: Allowed | None) -> Iterator[Rule]:
        if allowed is None:
            for row in product(*self.domains.values()):
                yield self.write({name: frozenset([value]) for name, value in zip(self.domains, row, strict=True)})
            return
        for name, values in allowed.items():
            if self.sets:
                wider = (values | {value} for value in self.domains[name] if value not in values)
                yield from (self.write(allowed | {name: more}) for more in wider)
            else:
                yield self.write({other: allowed[other] for other in allowed if other != name})

    def specialisations(self, allowed: Allowed | None) -> Iterator[Rule]:
        if allowed is None:
            return
        is_instance = True
        for name, domain in self.domains.items():
            values = allowed.get(name, frozenset(domain))
            if len(values) > 1 if self.sets else name not in allowed:
                is_instance = False
                narrower = (values - {v} if self.sets else frozenset([v]) for v in domain if v in values)
                yield from (self.write(allowed | {name: fewer}) for fewer in narrower)
        if is_instance:
            yield self.bottom
