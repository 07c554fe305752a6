"""A few rows that no hypothesis can fit together."""

import numpy as np

# Positives among which the greedy choice looks, besides one sure witness per feature.
POOL = 2_048


def _covers(positives: np.ndarray, negative: np.ndarray, sets: bool) -> np.ndarray:
    """Per feature, whether the least general rule over `positives[feature, row]` allows the negative's value."""
    allows = (positives == negative[:, None]).any(axis=1)
    return allows if sets else allows | (positives != positives[:, :1]).any(axis=1)


def find_conflict(codes: np.ndarray, positive: np.ndarray, negative: int, language: str) -> list[int]:
    """The negative row, and positives that force a rule to match it. None of the rows can be spared."""
    target, sets = codes[:, negative], language == "sets"
    if language == "unbiased":
        return sorted([negative, int(np.argmax(positive & (codes == target[:, None]).all(axis=0)))])
    pool = np.flatnonzero(positive)[:POOL]
    chosen = [int(pool[(codes[:, pool] == target[:, None]).sum(axis=0).argmax()])]
    while len(open_features := np.flatnonzero(~_covers(codes[:, chosen], target, sets))):
        reference = (target if sets else codes[:, chosen[0]])[open_features]
        gains = ((codes[np.ix_(open_features, pool)] == reference[:, None]) == sets).sum(axis=0)
        if gains.any():
            chosen.append(int(pool[gains.argmax()]))
        else:
            chosen.append(int(np.argmax(positive & ((codes[open_features[0]] == reference[0]) == sets))))
    for row in list(chosen):
        rest = [other for other in chosen if other != row]
        if rest and _covers(codes[:, rest], target, sets).all():
            chosen = rest
    return sorted([*chosen, negative])
