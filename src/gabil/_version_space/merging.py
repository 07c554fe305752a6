"""The parameters of the space that holds the examples of two others."""

from typing import Any

from gabil._version_space.state import State


def merged_parameters(ours: State, theirs: State) -> dict[str, Any]:
    """Raises ValueError unless the two spaces speak of the same hypotheses."""
    if (ours.language, ours.evidence.names) != (theirs.language, theirs.evidence.names):
        raise ValueError("the version spaces must have the same language, and the same columns in the same order")
    shared, other = _shared_parameters(ours), _shared_parameters(theirs)
    differing = [name for name in shared if shared[name] != other[name]]
    if differing:
        raise ValueError(f"the version spaces must have the same {differing[0]}")
    for feature, axis in ours.evidence.axes.items():
        their_order = theirs.evidence.axes[feature].order
        if axis.order is not None and their_order not in (None, axis.order):
            raise ValueError(f"the version spaces must have the same ordered values of {axis.name!r}")
    positives = {ours.pos_label, theirs.pos_label} - {None}
    if len(positives) > 1:
        raise ValueError(f"the version spaces disagree on the positive class, {positives}; set pos_label in both")
    domains = {}
    for name in ours.evidence.declared.domains | theirs.evidence.declared.domains:
        domains[name] = list(dict.fromkeys([*ours.lattice.domains[name], *theirs.lattice.domains[name]]))
    return {**shared, "language": ours.language, "domains": domains or None, "pos_label": next(iter(positives), None)}


def _shared_parameters(state: State) -> dict[str, Any]:
    declared = state.evidence.declared
    return {
        "ordered": declared.ordered or None,
        "hierarchies": declared.hierarchies or None,
        "max_errors": state.max_errors,
    }
