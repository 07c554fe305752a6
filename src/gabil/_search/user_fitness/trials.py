"""The conditions that are tried at one place in a rule, and the one that a user's fitness likes best.

Every threshold and every single value is tried. Intervals and sets are too many, so the fitness's slopes propose
them. If the fitness is linear in the counts, or a ratio of linear sums as F1 is, then some proposal is an improvement
whenever any condition is. Repeating the step therefore ends at the optimum: this is Dinkelbach's method.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from gabil._search.task import Language
from gabil._search.user_fitness.function import Fitness

# The counts that one call of the fitness is given. Past this, the slopes choose among the trials.
MOST_COUNTS = 2**17
# What naming a condition costs besides its feature and values. It keeps the luckiest of many from being believed.
CONDITION_BITS = 4.0


class Genes:
    """Where the features' genes lie. Unlike a `Layout`, it allows any number of bins."""

    def __init__(self, sizes: Sequence[int], bins: Sequence[int]) -> None:
        self.sizes, self.bins = np.array(sizes), np.array(bins)
        self.firsts = np.cumsum(sizes) - self.sizes
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        indices = np.arange(len(self.owners))
        self.in_bins = np.flatnonzero(indices < (self.firsts + self.bins)[self.owners])
        self.nominal = np.flatnonzero(self.bins[self.owners] == 0)

    def span(self, feature: int) -> slice:
        return slice(self.firsts[feature], self.firsts[feature] + self.sizes[feature])

    def tested(self, rule: np.ndarray) -> np.ndarray:
        """The features on which the rule has a condition."""
        return np.unique(self.owners[~rule])


class Trials(NamedTuple):
    """Conditions, as runs [low, high) of the genes in an order that leaves each feature's genes in their span."""

    feature: np.ndarray
    low: np.ndarray
    high: np.ndarray
    with_missing: np.ndarray  # it also allows the gene that follows the bins
    negated: np.ndarray  # it allows all but the run

    def take(self, indices: np.ndarray) -> "Trials":
        return Trials(*(array[indices] for array in self))

    def sums(self, genes: Genes, per_gene: np.ndarray) -> np.ndarray:
        """For each trial, the sum over the genes that it allows. `per_gene` is in the order of the runs."""
        running = np.concatenate([np.zeros_like(per_gene[:1]), per_gene.cumsum(axis=0)])
        sums = running[self.high] - running[self.low]
        firsts = genes.firsts[self.feature]
        stops = firsts + genes.sizes[self.feature]
        sums[self.with_missing] += per_gene[stops[self.with_missing] - 1]
        sums[self.negated] = running[stops[self.negated]] - running[firsts[self.negated]] - sums[self.negated]
        return sums

    def n_bounds(self, genes: Genes) -> np.ndarray:
        """The thresholds of each trial on an ordered feature."""
        firsts = genes.firsts[self.feature]
        inner = [self.low > firsts, (self.high > firsts) & (self.high < firsts + genes.bins[self.feature])]
        return np.count_nonzero(inner, axis=0)

    def are_within(self, language: Language, genes: Genes, order: np.ndarray, label: int) -> np.ndarray:
        """Whether a rule for the label may have each trial. It follows `allows_condition` in language.pxd."""
        sizes, bins, firsts = genes.sizes[self.feature], genes.bins[self.feature], genes.firsts[self.feature]
        n_allowed = np.where(self.negated, sizes - 1, self.high - self.low)
        is_short = (
            n_allowed == 1 if language.equality_only else np.fmin(n_allowed, sizes - n_allowed) <= language.max_values
        )
        if language.pooled is not None:
            # "All other values" have no name, so a condition that allows them must name what it forbids.
            is_last = order - genes.firsts[genes.owners] == genes.sizes[genes.owners] - 1
            allows_others = self.sums(genes, is_last.astype(np.int64)) > 0
            is_named = np.where(allows_others, sizes - n_allowed, n_allowed) <= language.max_values
            if language.equality_only:
                is_named = ~allows_others & (n_allowed == 1)
            is_short = np.where(np.array(language.pooled)[self.feature], is_named, is_short)
        if language.monotonic is None:
            return (bins > 0) | is_short
        side = np.array(language.monotonic)[self.feature] * (1 if label == language.pos_label else -1)
        is_open = (
            (side == 0) | (self.low == self.high) | np.where(side > 0, self.high == firsts + bins, self.low == firsts)
        )
        # The only nominal features with a direction are booleans, whose first two genes are False and True.
        places = order - genes.firsts[genes.owners]
        rises = self.sums(genes, np.select([places == 0, places == 1], [-1, 1]))
        return np.where(bins > 0, is_open, is_short & (side * rises >= 0))

    def bits(self, genes: Genes) -> np.ndarray:
        """What it takes to name each trial."""
        sizes, bins, n_values = genes.sizes[self.feature], genes.bins[self.feature], self.high - self.low
        of_set = (gammaln(sizes + 1) - gammaln(n_values + 1) - gammaln(sizes - n_values + 1)) / np.log(2)
        of_bounds = self.n_bounds(genes) * np.log2(np.maximum(bins - 1, 1))
        return CONDITION_BITS + np.log2(len(genes.sizes)) + np.where(bins > 0, of_bounds, of_set)


def _runs(genes: Genes, at: np.ndarray, low: np.ndarray, high: np.ndarray, negated: bool = False) -> Trials:
    return Trials(genes.owners[at], low, high, np.zeros(len(at), bool), np.full(len(at), negated))


def _best_lows(genes: Genes, gains: np.ndarray) -> np.ndarray:
    """For each gene, where the run of most gain that ends with it begins: at its feature's lowest running sum."""
    by_height = np.argsort(gains.cumsum() - gains, kind="stable")
    ranks = np.empty(len(gains), np.int64)
    ranks[by_height] = np.arange(len(gains))
    # Each feature's keys lie below all earlier ones, so the running minimum starts anew with it.
    return by_height[np.minimum.accumulate(ranks - genes.owners * len(gains)) % len(gains)]


def propose(genes: Genes, gains: np.ndarray) -> Trials:
    """`gains` is what allowing each gene adds by the slopes. Nominal values come in order of gain per row."""
    firsts, stops = genes.firsts[genes.owners], (genes.firsts + genes.bins)[genes.owners]
    bins, values = genes.in_bins, genes.nominal
    starts = genes.firsts[genes.bins > 0]
    ordered = [
        _runs(genes, bins, firsts[bins], bins + 1),
        _runs(genes, bins, bins, stops[bins]),
        _runs(genes, bins, _best_lows(genes, gains)[bins], bins + 1),
        _runs(genes, starts, starts, starts),
    ]
    with_missing = [
        runs._replace(with_missing=~runs.with_missing).take((genes.sizes > genes.bins)[runs.feature])
        for runs in ordered
    ]
    nominal = [
        _runs(genes, values, values, values + 1),
        _runs(genes, values, values, values + 1, negated=True),
        _runs(genes, values, firsts[values], values + 1),
    ]
    trials = Trials._make(map(np.concatenate, zip(*ordered, *with_missing, *nominal, strict=True)))
    length, sizes = trials.high - trials.low + trials.with_missing, genes.sizes[trials.feature]
    return trials.take((length > 0) & (length < sizes))


class Choice(NamedTuple):
    value: float
    counts: np.ndarray
    feature: int
    allowed: np.ndarray  # the feature's genes


class Scope(NamedTuple):
    """What all the places of one search share."""

    genes: Genes
    language: Language
    fitness: Fitness
    # The rows that a unit of each class's weight stands for. If it is given, a condition must tell more about the
    # classes than it takes to name it.
    rows_per_weight: np.ndarray | None = None


class Place(NamedTuple):
    """Where a condition may go. Its rule would take the rows that pass it from the classes that they now get."""

    scope: Scope
    tally: np.ndarray  # the whole weights of the rows that reach it, as [gene, true class, predicted class]
    counts: np.ndarray  # the whole weights of all rows, as [true class, predicted class], without its rule
    label: int
    n_rows: np.ndarray  # that reach it, by gene
    tested: Sequence[int] | np.ndarray = ()  # the features of the rule's other conditions

    def best(self, slopes: np.ndarray) -> Choice | None:
        """Of equally fit conditions, the shortest."""
        (genes, language, fitness, rows_per_weight), tally = self.scope, self.tally
        gains, weights = (tally * (slopes[:, [self.label]] - slopes)).sum(axis=(1, 2)), tally.sum(axis=(1, 2))
        order = self._order(gains, weights)
        trials = propose(genes, gains[order])
        has_rows = trials.sums(genes, self.n_rows[order]) >= max(language.min_rows, 1)
        is_new = ~np.isin(trials.feature, self.tested)
        trials = trials.take(has_rows & is_new & trials.are_within(language, genes, order, self.label))
        if rows_per_weight is not None:
            trials = trials.take(self._information(trials, order, rows_per_weight) > trials.bits(genes))
        n_kept = max(8, MOST_COUNTS // slopes.size)
        if len(trials.low) > n_kept:
            trials = trials.take(np.argsort(-trials.sums(genes, gains[order]), kind="stable")[:n_kept])
        if not len(trials.low):
            return None
        taken = trials.sums(genes, tally[order])
        counts = self.counts - taken
        counts[:, :, self.label] += taken.sum(axis=2)
        values = fitness.of_trials(counts / fitness.unit)
        fittest = np.flatnonzero(values == values.max())
        index = fittest[trials.take(fittest).bits(genes).argmin()]
        allowed = self._allowed(trials, index, order)
        return Choice(values[index].item(), counts[index] / fitness.unit, int(trials.feature[index]), allowed)

    def _order(self, gains: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Bins stay as they are. Where the slopes are flat, values with more of the rule's class come first."""
        genes = self.scope.genes
        values, order = genes.nominal, np.arange(len(gains))
        own, weights = self.tally[values, self.label].sum(axis=1), np.maximum(weights[values], 1)
        order[values] = values[np.lexsort((-own / weights, -gains[values] / weights, genes.owners[values]))]
        return order

    def _information(self, trials: Trials, order: np.ndarray, rows_per_weight: np.ndarray) -> np.ndarray:
        """The bits that each trial saves in telling the rows that the rule would put right from those it would not."""
        genes, rows = self.scope.genes, self.tally[order] * rows_per_weight[:, None]
        rows[:, :, self.label] = 0
        per_gene = np.stack([rows[:, self.label].sum(axis=1), rows.trace(axis1=1, axis2=2)], axis=1)
        inside, everything = trials.sums(genes, per_gene), per_gene[genes.span(0)].sum(axis=0)
        return _entropy(everything) - _entropy(inside) - _entropy(everything - inside)

    def _allowed(self, trials: Trials, index: int, order: np.ndarray) -> np.ndarray:
        feature, low, high, with_missing, negated = (array[index] for array in trials)
        span = self.scope.genes.span(feature)
        allowed = np.zeros(span.stop - span.start, bool)
        allowed[order[low:high] - span.start] = True
        allowed[-1] |= with_missing
        return ~allowed if negated else allowed


def _entropy(counts: np.ndarray) -> np.ndarray:
    """The bits that name the class of every row, for counts by class in the last axis."""
    counts = counts.clip(0)
    totals = counts.sum(axis=-1)
    return (xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1)) / np.log(2)
