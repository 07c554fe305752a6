"""What a search leaves for the next one, as batch-incremental learning needs."""

from typing import Any, NamedTuple

from gabil._packing.decoding import StoredPopulation
from gabil._packing.examples import Examples


class Checkpoint(NamedTuple):
    population: StoredPopulation
    bands: StoredPopulation | None
    reason: str
    # Plain data that is only ever compared. Under other `limits` the population is of no use, and under another
    # `goal` it needs a search.
    limits: dict[str, Any]
    goal: dict[str, Any]
    # The rows, and the weight of the answer's errors, when a search last did any work.
    n_searched: int
    errors: int

    def state(self, examples: Examples) -> dict[str, Any]:
        bands = None if self.bands is None else self.bands.state(examples)
        return self._asdict() | {"population": self.population.state(examples), "bands": bands}

    @classmethod
    def restore(cls, state: dict[str, Any], examples: Examples) -> "Checkpoint":
        population = StoredPopulation.restore(state["population"], examples)
        bands = None if state["bands"] is None else StoredPopulation.restore(state["bands"], examples)
        return cls(**state)._replace(population=population, bands=bands)


def after_forgetting(checkpoints: dict[str, Checkpoint], n_oldest: int) -> dict[str, Checkpoint]:
    """The checkpoints once the oldest rows have left, so that the rows since each search are still counted rightly."""
    return {name: kept._replace(n_searched=max(kept.n_searched - n_oldest, 0)) for name, kept in checkpoints.items()}


def after_errors(checkpoints: dict[str, Checkpoint]) -> dict[str, Checkpoint]:
    """The checkpoints of a model that is known to have erred on new rows, whatever has become of its old errors."""
    return {name: kept._replace(errors=-1) for name, kept in checkpoints.items()}


def checkpoints_state(checkpoints: dict[str, Checkpoint], examples: Examples) -> dict[str, Any]:
    return {name: checkpoint.state(examples) for name, checkpoint in checkpoints.items()}


def restore_checkpoints(state: dict[str, Any], examples: Examples) -> dict[str, Checkpoint]:
    return {name: Checkpoint.restore(checkpoint, examples) for name, checkpoint in state.items()}
