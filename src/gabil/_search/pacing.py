"""Decides when a stream's model is worth another search."""

from math import sqrt
from typing import NamedTuple

# A search is due when the new rows have brought this share of the errors that the last search left. So a model
# without errors is mended at once, and on noisy rows the searches grow apart as the window does.
ERROR_GROWTH = 0.3
# Or when they have brought this many standard deviations more errors than rows like the old ones would.
SURPRISE = 4.0
# Or when the new rows are as many as the old, or this many times as many if the model got them all right.
FLAWLESS_GROWTH = 4
# Or when one call brings this many rows and this share of the old ones, as then a search adds little to its time.
LARGE_BATCH_ROWS, LARGE_BATCH_SHARE = 50, 0.05


class Pace(NamedTuple):
    """The weights of the rows and of the model's errors: at the last search, and among the rows since."""

    rows: float
    errors: float
    new_rows: float = 0.0
    new_errors: float = 0.0

    def after(self, rows: float, errors: float) -> "Pace":
        return Pace(self.rows, self.errors, self.new_rows + rows, self.new_errors + errors)

    def is_due(self) -> bool:
        if not self.new_errors:
            return self.new_rows >= FLAWLESS_GROWTH * self.rows
        if self.new_rows >= self.rows:
            return True
        expected = self.errors * self.new_rows / self.rows
        enough = min(ERROR_GROWTH * self.errors, expected + SURPRISE * sqrt(expected + 1))
        return self.new_errors >= enough


def is_large(n_new: int, n_kept: int) -> bool:
    return n_new >= max(LARGE_BATCH_ROWS, LARGE_BATCH_SHARE * n_kept)
