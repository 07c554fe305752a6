"""Small tables that need no download.

Each function returns ``X, y``. `X` is a structured NumPy array with one named field per feature, which the
learners read directly and ``pandas.DataFrame(X)`` converts.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from gabil._parameters import new_random, share, whole

__all__ = ["enjoy_sport", "monks", "multiplexer", "mushrooms", "ndmc", "tic_tac_toe"]


def _table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> np.ndarray:
    return np.array([tuple(row) for row in rows], [(name, object) for name in names])


def _generator(random_state: Any) -> np.random.Generator:
    return np.random.default_rng(new_random(random_state).getrandbits(64))


def ndmc(
    n_disjuncts: int, n_conjuncts: int, *, noise: float = 0.0, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """List the 256 instances of Spears and Gordon's nDmC domain, in random order.

    With one conjunct, disjunct i of the concept is ``Fi = vi``; with m, it is ``F1 = vi AND ... AND Fm = vi``.

    Parameters
    ----------
    n_disjuncts : int from 1 to 4
        The n of nDmC.
    n_conjuncts : int from 1 to 3
        The m of nDmC.
    noise : float from 0 to 1
        The chance that a row gets a random label, which may be the right one.
    random_state : int or NumPy generator, optional
        Fixes the result.

    Returns
    -------
    X : structured ndarray
        The features F1 to F4, which take the values v1 to v4.
    y : ndarray of bool
        Whether a row belongs to the concept.
    """
    n, m = whole("n_disjuncts", n_disjuncts, 1, 4), whole("n_conjuncts", n_conjuncts, 1, 3)
    random = _generator(random_state)
    codes = random.permutation(np.array(list(product(range(4), repeat=4))))
    tested_features = [[i] if m == 1 else list(range(m)) for i in range(n)]
    disjuncts = [(codes[:, features] == value).all(axis=1) for value, features in enumerate(tested_features)]
    is_noisy = random.random(256) < share("noise", noise)
    y = np.where(is_noisy, random.random(256) < 0.5, np.any(disjuncts, axis=0))
    return _table(["F1", "F2", "F3", "F4"], np.array(["v1", "v2", "v3", "v4"])[codes].tolist()), y


def multiplexer(n_address_bits: int, n_rows: int, *, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Draw random bits, labelled with the data bit that the address bits select.

    Parameters
    ----------
    n_address_bits : int from 1 to 10
        With k address bits there are ``2**k`` data bits, so 3 gives the 11-bit problem.
    n_rows : int
        The number of rows, which may repeat.
    random_state : int or NumPy generator, optional
        Fixes the result.

    Returns
    -------
    X : structured ndarray
        The address bits a0, a1, ..., lowest first, and the data bits d0, d1, ...
    y : ndarray of bool
        The selected bit.
    """
    k = whole("n_address_bits", n_address_bits, 1, 10)
    bits = _generator(random_state).integers(2, size=(whole("n_rows", n_rows, 1, 10**9), k + 2**k), dtype=bool)
    names = [f"a{i}" for i in range(k)] + [f"d{i}" for i in range(2**k)]
    addresses = bits[:, :k] @ 2 ** np.arange(k)
    y = bits[np.arange(len(bits)), k + addresses]
    return bits.view([(name, bool) for name in names])[:, 0], y


def monks(problem: int) -> tuple[np.ndarray, np.ndarray]:
    """List all 432 robots of a MONK's problem (Thrun et al., 1991), without noise.

    Parameters
    ----------
    problem : 1, 2 or 3
        Which concept labels the robots.

    Returns
    -------
    X : structured ndarray
        Six nominal features.
    y : ndarray of bool
        Whether a robot belongs to the concept.
    """
    domains = {
        "head_shape": ("round", "square", "octagon"),
        "body_shape": ("round", "square", "octagon"),
        "is_smiling": ("yes", "no"),
        "holding": ("sword", "balloon", "flag"),
        "jacket_colour": ("red", "yellow", "green", "blue"),
        "has_tie": ("yes", "no"),
    }
    X = _table(list(domains), product(*domains.values()))
    jacket, body = X["jacket_colour"], X["body_shape"]
    concepts = [
        (X["head_shape"] == body) | (jacket == "red"),
        np.sum([X[name] == values[0] for name, values in domains.items()], axis=0) == 2,
        ((jacket == "green") & (X["holding"] == "sword")) | ((jacket != "blue") & (body != "octagon")),
    ]
    return X, concepts[whole("problem", problem, 1, 3) - 1]


def tic_tac_toe() -> tuple[np.ndarray, np.ndarray]:
    """List the 958 boards on which a game of tic-tac-toe that x began can end.

    Returns
    -------
    X : structured ndarray
        The nine squares, each "x", "o" or "b" for blank.
    y : ndarray of bool
        Whether x has won.
    """
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

    def has_won(board: str, player: str) -> bool:
        return any(board[a] == board[b] == board[c] == player for a, b, c in lines)

    playing, ended = {"b" * 9}, set()
    for player in "xoxoxoxox":
        moved = {board[:i] + player + board[i + 1 :] for board in playing for i in range(9) if board[i] == "b"}
        playing = {board for board in moved if "b" in board and not has_won(board, player)}
        ended |= moved - playing
    names = [f"{row}_{column}" for row in ("top", "middle", "bottom") for column in ("left", "middle", "right")]
    return _table(names, sorted(ended)), np.array([has_won(board, "x") for board in sorted(ended)])


def mushrooms() -> tuple[np.ndarray, np.ndarray]:
    """List four mushrooms for teaching candidate elimination.

    Returns
    -------
    X : structured ndarray
        Six nominal features.
    y : ndarray of bool
        Whether a mushroom is poisonous.
    """
    rows = [
        "red small round humid low smooth",
        "red small elongated humid low smooth",
        "gray large elongated humid low rough",
        "red small elongated humid high rough",
    ]
    names = ["color", "size", "shape", "land", "air_humidity", "texture"]
    return _table(names, map(str.split, rows)), np.array([True, True, False, True])


def enjoy_sport() -> tuple[np.ndarray, np.ndarray]:
    """List the four days of EnjoySport, from chapter 2 of Mitchell's Machine Learning.

    Returns
    -------
    X : structured ndarray
        Six nominal features of the weather.
    y : ndarray of bool
        Whether the sport was enjoyed.
    """
    rows = [
        "Sunny Warm Normal Strong Warm Same",
        "Sunny Warm High Strong Warm Same",
        "Rainy Cold High Strong Warm Change",
        "Sunny Warm High Strong Cool Change",
    ]
    names = ["Sky", "AirTemp", "Humidity", "Wind", "Water", "Forecast"]
    return _table(names, map(str.split, rows)), np.array([True, True, False, True])
