"""The public surface. A release's interface file never changes, and interface-next.txt has what is new since."""

import ast

import pytest
from surface import NEXT, releases, surface, unreleased

RELEASES = releases()


@pytest.fixture(scope="module")
def present():
    return surface()


def parameters(line):
    """The positional and the keyword-only parameters, each as a dict of their defaults, with None if required."""
    arguments = ast.parse(f"def f{line[line.index('(') :]}: pass").body[0].args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    return [
        {name.arg: value and ast.unparse(value) for name, value in zip(names, values, strict=True)}
        for names, values in [(arguments.args, defaults), (arguments.kwonlyargs, arguments.kw_defaults)]
    ]


def signature_holds(released, present):
    """A function may gain optional parameters, as long as the released ones keep their places and defaults."""
    if released.partition("(")[:2] != present.partition("(")[:2]:
        return False
    (old_positional, old_keywords), (positional, keywords) = parameters(released), parameters(present)
    old, new = old_positional | old_keywords, positional | keywords
    return (
        list(positional)[: len(old_positional)] == list(old_positional)
        and old.items() <= new.items()
        and all(new[name] is not None for name in new.keys() - old.keys())
    )


def command_holds(released, present):
    """A subcommand may gain flags."""
    old, new = released.split(), present.split()
    old_places, places = ([word for word in words if not word.startswith("-")] for words in (old, new))
    return old_places == places and set(old) <= set(new)


def names_hold(released, present):
    """A result may gain attributes or columns, and a flag choices."""
    (old_owner, _, old), (owner, _, new) = released.partition(": "), present.partition(": ")
    return old_owner == owner and set(old.split()) <= set(new.split())


def holds(released, present):
    if released.startswith("names in "):
        return names_hold(released, present)
    if released.startswith("$ "):
        return command_holds(released, present)
    if released.startswith("gabil.") and "(" in released:
        return signature_holds(released, present)
    return released == present


@pytest.mark.parametrize("release", RELEASES)
def test_every_released_line_still_holds(present, release):
    assert [old for old in RELEASES[release] if not any(holds(old, new) for new in present)] == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_c_table_only_grows_at_its_end(present, release):
    old, new = ([line for line in lines if line.startswith("gabil_api:")] for lines in (RELEASES[release], present))
    assert new[: len(old)] == old != []


def test_the_present_surface_is_as_pinned(present):
    pinned = NEXT.read_text("utf-8").splitlines()
    assert unreleased(present) == pinned, "if the change is meant, run: python tests/surface.py"


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        ("gabil.f(a, b=None, *, new=None, c=1)", True),
        ("gabil.f(a, b=None, new=0, *, c=1)", True),
        ("gabil.f(a, new=0, b=None, *, c=1)", False),
        ("gabil.f(a, b=None, *, c=1, new)", False),
        ("gabil.f(a, *, b=None, c=1)", False),
        ("gabil.f(a, b, *, c=1)", False),
        ("gabil.f(a, b=None, *, c=2)", False),
        ("gabil.f(x, b=None, *, c=1)", False),
        ("gabil.f(a, /, b=None, *, c=1)", False),
        ("gabil.f(a, b=None)", False),
        ("gabil.g(a, b=None, *, c=1)", False),
        ("gabil.f", False),
    ],
)
def test_which_changes_to_a_signature_break_a_program(present, expected):
    assert holds("gabil.f(a, b=None, *, c=1)", present) == expected


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        ("$ gabil show MODEL --new --sql", True),
        ("$ gabil show MODEL --new", False),
        ("$ gabil show MODEL FILE --sql", False),
        ("$ gabil view MODEL --sql", False),
    ],
)
def test_which_changes_to_a_subcommand_break_a_script(present, expected):
    assert holds("$ gabil show MODEL --sql", present) == expected


@pytest.mark.parametrize(
    ("present", "expected"),
    [("names in f(): new rows share", True), ("names in f(): rows", False), ("names in g(): rows share", False)],
)
def test_which_changes_to_a_result_break_a_program(present, expected):
    assert holds("names in f(): rows share", present) == expected
