"""A few rows that no hypothesis can fit together."""

import numpy as np

from gabil._version_space.lattice import Lattice
from gabil._version_space.rows import Columns, take_rows

# The greedy choice looks among this many positives, and further only if none of them helps.
POOL = 2_048


def find_conflict(lattice: Lattice, columns: Columns, positive: np.ndarray, negative: int) -> list[int]:
    """The negative row, and positives whose join matches it. None of the rows can be spared."""
    families, positives = lattice.families, np.flatnonzero(positive)
    target = take_rows(columns, slice(negative, negative + 1))

    def rejecting_features(rows: list[int]) -> dict[int, object]:
        """The features on which the join of the rows rejects the negative, with the join's choices there."""
        choices = [family.required(cells[rows], 0) for family, cells in zip(families, columns, strict=True)]
        return {f: choice for f, choice in enumerate(choices) if not families[f].accepts(choice, target[f])[0]}

    def helps(feature: int, choice: object, rows: np.ndarray) -> np.ndarray:
        """Per row, whether the choice accepts the negative once it is joined with the row."""
        lows, highs = families[feature].reach(choice, columns[feature][rows])
        point = families[feature].points(choice, target[feature])
        return (lows <= point) & (point <= highs)

    chosen: list[int] = []
    rejecting: dict[int, object] = dict.fromkeys(range(len(families)))
    while rejecting:
        gains = np.sum([helps(feature, choice, positives[:POOL]) for feature, choice in rejecting.items()], axis=0)
        if not gains.any():
            gains = helps(*next(iter(rejecting.items())), positives)
        chosen.append(int(positives[gains.argmax()]))
        rejecting = rejecting_features(chosen)
    for row in list(chosen):
        rest = [other for other in chosen if other != row]
        if rest and not rejecting_features(rest):
            chosen = rest
    return sorted([*chosen, negative])
