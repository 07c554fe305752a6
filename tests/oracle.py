"""Slow, plain versions of what gabil computes, on dicts, sets and tuples. It imports nothing from gabil."""

import json
import operator
import re
from datetime import date, datetime, time
from itertools import chain, combinations, product

_COMPARISONS = {"gt": operator.gt, "ge": operator.ge, "le": operator.le, "lt": operator.lt}
_KEYS = {">": "gt", ">=": "ge", "<=": "le", "<": "lt"}


def _comparable(value, order=None):
    if order is not None:
        return order.index(value)
    return datetime.combine(value, time()) if type(value) is date else value


def accepts(spec, value):
    if value is None or value != value:
        return spec.get("missing", False)
    if "in" in spec:
        return value in spec["in"]
    if "not_in" in spec:
        return value not in spec["not_in"]
    order, keys = spec.get("order"), spec.keys() & _COMPARISONS.keys()
    if order is not None and value not in order:
        return False
    if keys:
        return all(_COMPARISONS[key](_comparable(value, order), _comparable(spec[key], order)) for key in keys)
    return not spec["missing"]


def matches(rule, row):
    return all(accepts(spec, row[name]) for name, spec in rule.items())


def predict(pairs, default, row):
    return next((label for rule, label in pairs if matches(rule, row)), default)


def genes_match(genes, sizes, codes):
    start = 0
    for size, code in zip(sizes, codes, strict=True):
        if not genes[start + code]:
            return False
        start += size
    return True


def deciding(rules, sizes, codes):
    return next((index for index, genes in enumerate(rules) if genes_match(genes, sizes, codes)), len(rules))


_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[(){},]|[^\s(){},]+')


def _value(token):
    if token.startswith('"'):
        return json.loads(token)
    if token in ("True", "False"):
        return token == "True"
    if re.fullmatch(r"-?\d+", token):
        return int(token)
    if re.match(r"\d{4}-", token):
        return datetime.fromisoformat(token)
    if re.match(r"\d\d:", token):
        return time.fromisoformat(token)
    return float(token) if token[0] in "-0123456789" or token == "inf" else token


def _test(tokens, row):
    """Consumes one condition of the printed text."""
    first = tokens.pop(0)
    if first in ("TRUE", "FALSE"):
        return first == "TRUE"
    if first == "(":
        one, _, other, _ = _test(tokens, row), tokens.pop(0), _test(tokens, row), tokens.pop(0)
        return one or other
    sign = tokens.pop(0)
    if sign in ("<", "<=") and len(tokens) > 1 and tokens[1] in ("<", "<="):
        cell, high_sign, high = row[_value(tokens.pop(0))], tokens.pop(0), _value(tokens.pop(0))
        return accepts({"gt" if sign == "<" else "ge": _value(first), _KEYS[high_sign]: high}, cell)
    cell = _comparable(row[_value(first)])
    if sign == "is":
        negated = tokens.pop(0) == "not" and bool(tokens.pop(0))
        return (cell is None) != negated
    if sign in ("in", "not"):
        end = tokens.index("}")
        values = [_value(token) for token in tokens[tokens.index("{") + 1 : end : 2]]
        del tokens[: end + 1]
        return cell is not None and (cell in values) == (sign == "in")
    value = _value(tokens.pop(0))
    if cell is None:
        return False
    return (cell == value) == (sign == "=") if sign in ("=", "!=") else accepts({_KEYS[sign]: value}, cell)


def read_text(text, row):
    """The label that the printed rules give to a row, in which None is missing."""
    for line in text.split("\n"):
        tokens = _TOKEN.findall(line.removeprefix("ELSE ").removeprefix("ALWAYS "))
        if tokens[0] != "IF":
            return _value(tokens[0])
        results = []
        while tokens.pop(0) != "THEN":
            results.append(_test(tokens, row))
        if all(results):
            return _value(tokens[0])
    raise AssertionError("the text has no default")


def hypotheses(domains, language):
    """Every hypothesis, as the set of the instances that it covers."""

    def choices(domain):
        if language == "conjunctive":
            return [*([value] for value in domain), domain]
        return list(chain.from_iterable(combinations(domain, n + 1) for n in range(len(domain))))

    return {frozenset(product(*sides)) for sides in product(*map(choices, domains))} | {frozenset()}


def version_space(domains, language, examples):
    return {h for h in hypotheses(domains, language) if all((row in h) == label for row, label in examples)}


def maximal(sets):
    return {a for a in sets if not any(a < b for b in sets)}


def minimal(sets):
    return {a for a in sets if not any(b < a for b in sets)}
