"""The published GABIL: proportional selection on 1 - |consistency - target|, and blind variation."""
cimport cython
from libc.math cimport ceil, fabs, floor, round
from libc.stdint cimport int64_t, uint64_t

from gabil._native.classic.repair cimport repair_best
from gabil._native.classic.variation cimport (
    Mutator, add_alternative, cross, drop_condition, mutate, new_mutator, random_constrained, randomise,
)
from gabil._native.data.bits cimport fill_bits, lowest_bit
from gabil._native.data.groups cimport Groups
from gabil._native.data.kernels cimport BLOCK_WORDS
from gabil._native.data.layout cimport Feature, count_conditions
from gabil._native.data.population cimport Hypothesis, Population, assign, resize, rule_at, total_conditions
from gabil._native.loop.deadline cimport CONVERGED, EVOLVED, REPAIRED, RUNNING, STALLED, UNATTAINABLE, Reason
from gabil._native.loop.evolution cimport Evolution
from gabil._native.loop.random_numbers cimport below, uniform
from gabil._native.match.scoring cimport check_match, score_unscored

cdef Py_ssize_t STARTING_RULES = 4
# Without a size term, crossover lengthens hypotheses without end. It stops here, or at the longer parent.
cdef Py_ssize_t BLOAT_LIMIT = 16
# Costs count 1/1024ths of a row, which makes scores at equal distances from the target tie exactly.
cdef double COST_UNIT = 1024


@cython.final
cdef class Classic(Evolution):
    cdef double target, crossover_rate, add_rate, drop_rate
    cdef int64_t least, most       # the scores that meet the target
    cdef bint lowered              # the target lay above the ceiling
    cdef Py_ssize_t last_progress, n_bytes
    cdef Py_ssize_t patience       # generations without progress that end the search
    cdef bint repairs
    cdef Mutator mutator
    cdef readonly Population bands
    cdef Groups groups
    cdef Py_ssize_t* parents
    cdef uint64_t* rejected        # see `score_block` in kernels.h; NULL if the table is too large for it

    def __init__(self, task, run, settings):
        """Members that are not seeded are replaced by random ones.

        `settings.bands`, three hypotheses, keeps the most consistent one seen at 70-79%, 80-89% and 90-99%.
        """
        Evolution.__init__(self, task, run)
        self.target = round(settings.consistency * self.table.total * COST_UNIT)
        self.patience, self.repairs = settings.patience, settings.repair
        self.crossover_rate = settings.crossover_rate
        self.add_rate, self.drop_rate = settings.add_alternative, settings.drop_condition
        self.mutator = new_mutator(settings.mutation_rate, &self.rng)
        if settings.bands is not None:
            self.bands = settings.bands.copy()
            check_match(self.table, self.bands)
            if self.bands.size != 3:
                raise ValueError("expected three bands")
        self.offspring = Population(self.table.layout, self.table.n_classes, self.population.size)
        self.parents = <Py_ssize_t*>self.arena.take((self.population.size + 1) * sizeof(Py_ssize_t))
        self.set_window()

    cdef void set_window(self) noexcept nogil:
        """A score meets the target if it is within half of the lightest row."""
        cdef double slack = self.table.lightest / 2.0
        self.least = <int64_t>ceil(self.target / COST_UNIT - slack)
        self.most = <int64_t>floor(self.target / COST_UNIT + slack)

    cdef int start(self) except -1 nogil:
        cdef Py_ssize_t i
        cdef Hypothesis* members = self.population.members
        for i in range(self.n_seeded, self.population.size):
            randomise(self.table.layout, &self.language, &self.rng, members + i,
                      1 + below(&self.rng, min(STARTING_RULES, self.language.max_rules)))
            while not self.within_limits(members + i):
                self.shrink(members + i)
        score_unscored(self.table, self.programs, members, 1)
        if self.bands is not None:
            for i in range(3):
                self.bands.members[i].correct = -1
            score_unscored(self.table, self.programs, self.bands.members, 3)
        elif self.verdict() == EVOLVED:
            return 0
        with gil:
            self.groups = Groups(self.table)
        if self.groups.ceiling < self.least:
            self.target, self.lowered = self.groups.ceiling * COST_UNIT, True
            self.set_window()
        self.tabulate()
        self.evaluate(self.population)
        self.promote()
        return 0

    cdef int tabulate(self) except -1 nogil:
        """Fills `rejected`, with which a rule on a small table costs one load per byte of genes."""
        cdef Py_ssize_t b, byte, gene, w, value, n_genes = self.table.layout.n_genes
        cdef const Feature* feature
        cdef const uint64_t* rows
        cdef uint64_t* entry
        if (self.table.n_words > BLOCK_WORDS or self.table.weights != NULL or n_genes > 128
                or self.table.layout.n_bitmaps != n_genes):
            return 0
        self.n_bytes = (n_genes + 7) // 8
        self.rejected = <uint64_t*>self.arena.take(self.n_bytes * 256 * BLOCK_WORDS * 8)
        for b in range(self.n_bytes):
            for byte in reversed(range(255)):
                gene = 8 * b + lowest_bit(~byte)
                if gene >= n_genes:
                    continue
                feature = self.table.layout.features + self.table.layout.owners[gene]
                value, rows = gene - feature.first, self.table.bitmaps + gene * self.table.pitch
                entry = self.rejected + (256 * b + byte) * BLOCK_WORDS
                for w in range(BLOCK_WORDS):
                    entry[w] = rows[w] & ~rows[w - self.table.pitch] if 0 < value < feature.n_bins else rows[w]
                    entry[w] |= self.rejected[(256 * b + (byte | (byte + 1))) * BLOCK_WORDS + w]
        return 0

    cdef int work(self, Py_ssize_t task, Py_ssize_t thread) except -1 nogil:
        cdef Py_ssize_t start = task * self.population.size // self.n_threads
        cdef Py_ssize_t stop = (task + 1) * self.population.size // self.n_threads
        return score_unscored(self.table, self.programs + thread, self.population.members + start, stop - start)

    cdef int evaluate(self, Population population) except -1 nogil:
        cdef Py_ssize_t i
        cdef Hypothesis* h
        if self.rejected == NULL:
            self.share(self.n_threads)
        for i in range(population.size):
            h = population.members + i
            if h.correct < 0:
                h.correct = self.table.kernel.score_block(
                    rule_at(h, 0), h.n_rules, h.stride, h.default_label, self.rejected, self.n_bytes,
                    &self.table.targets)
            h.cost = fabs(h.correct * COST_UNIT - self.target)
        if self.fitness is not None:
            self.judge(population)
        if self.bands is not None:
            self.fill_bands()
        return 0

    cdef inline Py_ssize_t band_of(self, const Hypothesis* h) noexcept nogil:
        """0 to 2 inside the bands, and another number outside."""
        return h.correct * 10 // self.table.total - 7 if h.n_rules else -1

    cdef int fill_bands(self) except -1 nogil:
        cdef Py_ssize_t i, band
        cdef Hypothesis* h
        for i in range(self.population.size):
            h = self.population.members + i
            band = self.band_of(h)
            if 0 <= band < 3 and (
                self.band_of(self.bands.members + band) != band or h.correct > self.bands.members[band].correct
            ):
                assign(self.bands.members + band, h)
        return 0

    cdef void promote(self) noexcept nogil:
        """Puts the best member first; the one that is there wins ties."""
        cdef Hypothesis* members = self.population.members
        cdef Py_ssize_t i, best = 0
        cdef double lowest = members[0].cost
        for i in range(1, self.population.size):
            if members[i].cost < lowest:
                best, lowest = i, members[i].cost
        if best:
            members[0], members[best] = members[best], members[0]
            self.last_progress = self.generation

    cdef void select(self) noexcept nogil:
        """Stochastic universal sampling, in random order, on the fitness above the population's worst."""
        cdef const Hypothesis* members = self.population.members
        cdef Py_ssize_t i, j, chosen = 0, n = self.population.size
        cdef Py_ssize_t* parents = self.parents
        cdef uint64_t rng = self.rng
        cdef double worst = members[0].cost, total = 0, reached = 0, offset = uniform(&rng)
        for i in range(n):
            worst = max(worst, members[i].cost)
        for i in range(n):
            total += worst - members[i].cost
            parents[i] = 0
        # When all members are equally fit, each gets the same share.
        cdef double level = 1 if total == 0 else 0, scale = n / (total + level * n)
        # Each member marks the first pointer that may fall on it. Nothing here branches on a fitness.
        for i in range(n):
            parents[min(<Py_ssize_t>(reached * scale + offset), n)] = i
            reached += worst - members[i].cost + level
        for i in range(n):
            chosen = max(chosen, parents[i])
            j = below(&rng, i + 1)
            parents[i] = parents[j]
            parents[j] = chosen
        self.rng = rng

    cdef bint within_limits(self, const Hypothesis* h) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(h.n_rules):
            if count_conditions(self.table.layout, rule_at(h, i)) > self.language.max_conditions:
                return False
        return total_conditions(self.table.layout, h) <= self.language.max_total_conditions

    cdef int shrink(self, Hypothesis* h) except -1 nogil:
        """Drops the last rule, or a condition if there is only one rule."""
        if h.n_rules > 1:
            return resize(h, h.n_rules - 1)
        cdef const Feature* feature = random_constrained(self.table.layout, &self.rng, rule_at(h, 0))
        fill_bits(rule_at(h, 0), feature.first, feature.stop, True)
        return 0

    cdef int breed(self) except -1 nogil:
        cdef Hypothesis* members = self.population.members
        cdef Hypothesis* children = self.offspring.members
        cdef const Hypothesis* a
        cdef const Hypothesis* b
        cdef Py_ssize_t i = 1, n = self.population.size
        cdef uint64_t* rng = &self.rng
        cdef bint is_limited = (self.language.max_conditions < self.table.layout.n_features
                                or self.language.max_total_conditions < 1LL << 40)
        self.select()
        assign(children, members)
        while i < n:
            a, b = members + self.parents[i], members + self.parents[min(i + 1, n - 1)]
            if i + 1 < n and uniform(rng) < self.crossover_rate:
                cross(self.table.layout, min(self.language.max_rules, max(BLOAT_LIMIT, a.n_rules, b.n_rules)),
                      rng, a, b, children + i, children + i + 1)
            else:
                assign(children + i, a)
                assign(children + min(i + 1, n - 1), b)
            i += 2
        for i in range(1, n):
            mutate(self.table.layout, &self.language, &self.mutator, rng, children + i)
            if self.add_rate > 0 and uniform(rng) < self.add_rate:
                add_alternative(self.table.layout, rng, children + i)
            if self.drop_rate > 0 and uniform(rng) < self.drop_rate:
                drop_condition(self.table.layout, rng, children + i)
            if is_limited and not self.within_limits(children + i):
                assign(children + i, members + self.parents[i])
        self.population.members, self.offspring.members = children, members
        self.population.buffer, self.offspring.buffer = self.offspring.buffer, self.population.buffer
        self.evaluate(self.population)
        self.promote()
        return 0

    cdef Reason verdict(self) noexcept nogil:
        if self.fitness is None and self.least <= self.population.members.correct <= self.most:
            return EVOLVED
        return CONVERGED if self.generation - self.last_progress >= self.patience else RUNNING

    cdef int finish(self) except -1 nogil:
        if self.reason == CONVERGED and self.fitness is None:
            self.reason = STALLED
            if self.repairs:
                repair_best(self, self.groups, self.least, self.most)
        if self.lowered and self.reason in (EVOLVED, REPAIRED):
            self.reason = UNATTAINABLE
        return 0

    def rank(self):
        cdef const Hypothesis* best = self.population.members
        return (best.cost if self.fitness is not None else fabs(best.correct * COST_UNIT - self.target),)
