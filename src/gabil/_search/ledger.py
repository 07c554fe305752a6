"""What a stream notes of each row that it keeps, oldest first."""

from typing import Any, NamedTuple

import numpy as np

ENTRY = np.dtype(
    [
        ("position", np.int64),  # among all the rows that the learner was given
        ("weight", np.float64),
        ("label", np.int32),
        ("fixed_rule", np.int32),  # that decides the row, or NOT_FIXED
        ("line", np.int32),  # of the present model
        ("missed", np.bool_),  # whether the model of its day got it wrong
    ],
    align=True,
)
NOT_FIXED = -1


class Ledger(NamedTuple):
    """The entries `buffer[start:stop]`. Later ledgers write only past `stop`, so an earlier one stays true."""

    buffer: np.ndarray
    start: int
    stop: int

    @classmethod
    def of(cls, entries: np.ndarray) -> "Ledger":
        return cls(entries, 0, len(entries))

    @property
    def entries(self) -> np.ndarray:
        return self.buffer[self.start : self.stop]

    @property
    def n_rows(self) -> int:
        return self.stop - self.start

    def extended(self, n_rows: int, **columns: Any) -> "Ledger":
        buffer, start, stop = self
        if stop + n_rows > len(buffer):
            buffer = np.zeros(self.n_rows + n_rows + self.n_rows // 4 + 64, ENTRY)
            buffer[: self.n_rows] = self.entries
            start, stop = 0, self.n_rows
        new = buffer[stop : stop + n_rows]
        for name, column in columns.items():
            new[name] = column
        return Ledger(buffer, start, stop + n_rows)

    def without_oldest(self, n_rows: int) -> "Ledger":
        rest = Ledger(self.buffer, self.start + n_rows, self.stop)
        return rest if len(self.buffer) < 4 * rest.n_rows + 256 else Ledger.of(rest.entries.copy())

    def with_columns(self, **columns: Any) -> "Ledger":
        entries = self.entries.copy()
        for name, column in columns.items():
            entries[name] = column
        return Ledger.of(entries)
