"""AGABIL's splits of the examples into a training part and a held-out part."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gabil._input.batch import Batch
from gabil._input.values import Value
from gabil._native.data.population import Population
from gabil._native.data.table import Table
from gabil._packing.examples import Examples, Part
from gabil._search.checkpoint import Checkpoint, checkpoints_state, restore_checkpoints
from gabil._search.options import Options


def assign_folds(start: int, n_rows: int, n_folds: int, salt: int) -> np.ndarray:
    """Deals each block of `n_folds` consecutive rows to the folds, from a random fold on.

    The fold depends on a row's place alone, so batches and streams agree, and sorted tables come out
    stratified. The first row is never held out, so that every first pass has something to learn from.
    """
    rows = np.arange(start, start + n_rows, dtype=np.uint64)
    mixed = (rows // np.uint64(n_folds) + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(40)
    return np.where(rows > 0, ((rows + mixed) % np.uint64(n_folds)).astype(np.int64), -1)


@dataclass
class Fold:
    examples: Examples  # the training part, and then the held-out one
    checkpoints: dict[str, Checkpoint] = field(default_factory=dict)  # by concept

    def state(self) -> dict[str, Any]:
        return {"examples": self.examples.state(), "checkpoints": checkpoints_state(self.checkpoints, self.examples)}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "Fold":
        examples = Examples.restore(state["examples"])
        return cls(examples, restore_checkpoints(state["checkpoints"], examples))

    @property
    def n_rows(self) -> int:
        return sum(part.table.n_rows for part in self.examples.parts)

    def add(self, batch: Batch, held_out: np.ndarray, classes: list[Value], options: Options, spread: Callable) -> None:
        """After an error or Ctrl-C, it has added no row."""
        if len(batch) == 1:
            batches = [batch[:0], batch] if held_out[0] else [batch, batch[:0]]
        else:
            batches = [batch[np.flatnonzero(~held_out)], batch[np.flatnonzero(held_out)]]
        snapshot = self.examples.snapshot()
        try:
            self.examples.add(batches, classes, float(options.classic), spread)
            self.examples.weigh(options.class_weight)
        except BaseException:
            self.examples.go_back(snapshot)
            raise

    def refill(self, whole: Examples, held_out: np.ndarray, options: Options) -> None:
        """Takes all the learner's examples in place of its own. Its searches go on from where they were."""
        fresh = Fold(whole.blank())
        if not whole.streaming:
            # The cells are gone, and what the codes restore has a meaning only under the learner's own bins.
            fresh.examples.schema, fresh.examples.classes = whole.schema, whole.classes
            fresh.examples.parts = [Part(Table(whole.schema.layout, len(whole.classes))) for _ in range(2)]
        fresh.add(whole.parts[0].unpack(whole.schema, whole.classes), held_out, whole.classes, options, map)
        self.examples = fresh.examples

    def rungs(self, concept: str) -> Population:
        """The four bands of a classic search, or the whole ladder of a guided one."""
        checkpoint = self.checkpoints[concept]
        population = checkpoint.population.under(self.examples)
        if checkpoint.bands is None:
            return population
        rungs = checkpoint.bands.under(self.examples).take([0, 1, 2, 2])
        rungs.put(3, population.take([0]))
        return rungs
