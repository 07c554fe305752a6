"""Edits to a list of rules, each judged by the rows that it changes given the rest of the list."""
cimport cython
from libc.string cimport memcmp

from gabil._native.data.bits cimport has_bit
from gabil._native.data.layout cimport next_condition
from gabil._native.data.memory cimport release, reserve
from gabil._native.data.population cimport copy_words, delete_rule, insert_rule, label_at, rule_at
from gabil._native.data.table cimport count_rows, intersect, members, new_bitmap, subtract
from gabil._native.guided.rule_optimiser cimport worth
from gabil._native.loop.evolution cimport Evolution
from gabil._native.loop.language cimport ANY_LABEL
from gabil._native.loop.random_numbers cimport below
from gabil._native.match.scoring cimport cover_rule


@cython.final
cdef class ListEditor:
    def __cinit__(self, Evolution search not None, DescriptionLength code not None):
        cdef Table table = search.table
        self.table, self.code, self.language, self.arena = table, code, search.language, Arena()
        self.optimiser = RuleOptimiser(table, code, search.deadline, search.language.max_conditions)
        self.right, self.once_right = new_bitmap(table, self.arena), new_bitmap(table, self.arena)
        self.reach, self.after = new_bitmap(table, self.arena), new_bitmap(table, self.arena)
        self.gains, self.losses = new_bitmap(table, self.arena), new_bitmap(table, self.arena)
        self.rows = new_bitmap(table, self.arena)

    def __dealloc__(self):
        release(&self.covers)
        release(&self.reaches)

    cdef uint64_t* cover(self, Py_ssize_t index) noexcept nogil:
        return <uint64_t*>self.covers.data + index * self.table.n_words

    cdef int load(self, Hypothesis* h, uint64_t seed) except -1 nogil:
        """Starts on a list, which the edits change in place. Nothing of the last list has any effect."""
        cdef Py_ssize_t i
        self.h, self.optimiser.rng = h, seed
        reserve(&self.covers, (h.n_rules + 1) * self.table.n_words * 8)
        for i in range(h.n_rules):
            cover_rule(self.table, &self.optimiser.program, rule_at(h, i), self.table.everything, self.cover(i))
        self.optimiser.scan.work += h.n_rules * (self.table.n_words + 200)
        self.recount()
        copy_words(self.once_right, self.right, self.table.n_words)
        return 0

    cdef void predict_from(self, Py_ssize_t index, uint64_t* right) noexcept nogil:
        """The rows that the rules from `index` on, and the default, would predict rightly."""
        cdef Py_ssize_t i
        copy_words(right, members(self.table, self.h.default_label), self.table.n_words)
        for i in range(self.h.n_rules - 1, index - 1, -1):
            self.table.kernel.blend(right, self.cover(i), members(self.table, label_at(self.h, i)), right,
                                    self.table.n_words)
        self.optimiser.scan.work += self.h.n_rules * (self.table.n_words // 4 + 10)

    cdef void recount(self) noexcept nogil:
        self.predict_from(0, self.right)
        self.h.correct = self.table.weigh(self.right, self.right)
        self.errors = self.table.total - self.h.correct

    cdef Stakes stakes_among(self, const uint64_t* reach, Py_ssize_t label, Prices prices) noexcept nogil:
        """What a rule for `label` would change among `reach`, given `after`."""
        subtract(self.table, self.gains, members(self.table, label), self.after)
        intersect(self.table, self.gains, self.gains, reach)
        subtract(self.table, self.losses, self.after, members(self.table, label))
        intersect(self.table, self.losses, self.losses, reach)
        return Stakes(self.gains, self.losses, prices.rate, prices.caution, self.errors - prices.allowed)

    cdef Stakes stakes_at(self, Py_ssize_t index, Py_ssize_t label, Prices prices) noexcept nogil:
        """What a new rule just before rule `index` would change."""
        cdef Py_ssize_t i
        copy_words(self.reach, self.table.everything, self.table.n_words)
        for i in range(index):
            subtract(self.table, self.reach, self.reach, self.cover(i))
        # Among the rows that reach it, the rest of the list predicts as the whole list does.
        copy_words(self.after, self.right, self.table.n_words)
        return self.stakes_among(self.reach, label, prices)

    cdef int insert(self, Py_ssize_t index, const uint64_t* rule) except -1 nogil:
        """Leaves `right` and `errors` stale."""
        insert_rule(self.h, index, rule)
        reserve(&self.covers, self.h.n_rules * self.table.n_words * 8)
        copy_words(self.cover(index + 1), self.cover(index), (self.h.n_rules - 1 - index) * self.table.n_words)
        return cover_rule(self.table, &self.optimiser.program, rule, self.table.everything, self.cover(index))

    cdef void delete(self, Py_ssize_t index) noexcept nogil:
        """Leaves `right` and `errors` stale."""
        delete_rule(self.h, index)
        copy_words(self.cover(index), self.cover(index + 1), (self.h.n_rules - index) * self.table.n_words)

    cdef int take_out(self, Py_ssize_t index) except -1 nogil:
        """Makes a rule of the list the draft."""
        copy_words(self.optimiser.rule, rule_at(self.h, index), self.h.stride)
        self.delete(index)
        self.recount()
        return 0

    cdef int offer(self, Py_ssize_t index, const Stakes* stakes, double merit) except -1 nogil:
        """Inserts the draft before rule `index` if it pays, and says whether it did."""
        self.optimiser.measure(stakes)
        if (self.h.n_rules >= self.language.max_rules or self.optimiser.gain <= self.optimiser.loss
                or stakes.needed <= 0 or merit + self.code.order_bits(self.h.n_rules + 1) <= 0):
            return False
        self.insert(index, self.optimiser.rule)
        subtract(self.table, self.right, self.right, self.optimiser.lost)
        self.table.kernel.blend(self.right, self.optimiser.gained, self.optimiser.gained, self.right,
                                self.table.n_words)
        self.errors -= self.optimiser.gain - self.optimiser.loss
        self.h.correct = self.table.total - self.errors
        return True

    cdef int polish(self, Py_ssize_t index, Prices prices) except -1 nogil:
        """Polishes the draft for the place before rule `index`, and inserts it if it pays."""
        cdef Stakes stakes = self.stakes_at(index, self.optimiser.rule[self.h.stride - 1], prices)
        return self.offer(index, &stakes, self.optimiser.polish(&stakes))

    cdef Py_ssize_t pick(self, const uint64_t* rows) noexcept nogil:
        """A random one of the rows, or -1."""
        cdef Py_ssize_t n = count_rows(self.table, rows)
        return self.table.nth_row(rows, below(&self.optimiser.rng, n)) if n else -1

    cdef Py_ssize_t decider(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t index = 0
        while index < self.h.n_rules and not has_bit(self.cover(index), row):
            index += 1
        return index

    cdef int add_rule(self, Prices prices, bint nearby) except -1 nogil:
        """Grows a rule around a misclassified row: if `nearby`, one that this child's edits put wrong."""
        cdef Py_ssize_t seed = -1, label = self.language.rule_label
        cdef const uint64_t* wanted = self.table.everything if label == ANY_LABEL else members(self.table, label)
        if self.errors <= prices.allowed or self.h.n_rules >= self.language.max_rules:
            return False
        subtract(self.table, self.rows, wanted, self.right)
        if nearby:
            intersect(self.table, self.after, self.rows, self.once_right)
            seed = self.pick(self.after)
        if seed < 0:
            seed = self.pick(self.rows)
        if seed < 0:
            return False
        cdef Py_ssize_t index = self.decider(seed)
        if below(&self.optimiser.rng, 2):
            index = below(&self.optimiser.rng, index + 1)
        cdef Stakes stakes = self.stakes_at(index, self.table.labels[seed], prices)
        return self.offer(index, &stakes, self.optimiser.grow(&stakes, seed))

    cdef int adopt_default(self) except -1 nogil:
        """Makes the first rule without conditions the default, and says whether there was one."""
        cdef Py_ssize_t i
        for i in range(self.h.n_rules):
            if next_condition(self.table.layout, rule_at(self.h, i), NULL) == NULL:
                self.h.default_label, self.h.n_rules = label_at(self.h, i), i
                return True
        return False

    cdef int prune(self, Prices prices, bint conditions) except -1 nogil:
        """Deletes the rules, and optionally the conditions, that do not pay. Says whether it changed any."""
        cdef Py_ssize_t i, label, n_words = self.table.n_words
        cdef bint default_is_free = self.language.default_label == ANY_LABEL
        cdef bint changed = default_is_free and self.adopt_default()
        cdef int64_t net, heaviest
        cdef double merit
        cdef Stakes stakes = Stakes(NULL, NULL, prices.rate, prices.caution, 0)
        reserve(&self.reaches, (self.h.n_rules + 1) * n_words * 8)
        cdef uint64_t* reach = <uint64_t*>self.reaches.data
        copy_words(reach, self.table.everything, n_words)
        for i in range(self.h.n_rules):
            subtract(self.table, reach + n_words, reach, self.cover(i))
            reach += n_words
        if default_is_free:
            heaviest = self.table.weigh(reach, members(self.table, self.h.default_label))
            for label in range(self.table.n_classes):
                net = self.table.weigh(reach, members(self.table, label)) - heaviest
                if net > 0:
                    self.h.default_label, heaviest, changed = label, heaviest + net, True
                    self.errors -= net
        copy_words(self.after, members(self.table, self.h.default_label), n_words)
        self.optimiser.scan.work += self.h.n_rules * (n_words + 100)
        for i in range(self.h.n_rules - 1, -1, -1):
            reach, label = reach - n_words, label_at(self.h, i)
            intersect(self.table, self.rows, reach, self.cover(i))
            net = self.table.weigh(self.rows, members(self.table, label)) - self.table.weigh(self.rows, self.after)
            self.errors += net
            stakes.needed = self.errors - prices.allowed
            if conditions:
                stakes = self.stakes_among(reach, label, prices)
                copy_words(self.optimiser.rule, rule_at(self.h, i), self.h.stride)
                self.optimiser.shorten(&stakes)
                if memcmp(self.optimiser.rule, rule_at(self.h, i), self.h.stride * 8):
                    copy_words(rule_at(self.h, i), self.optimiser.rule, self.h.stride)
                    cover_rule(self.table, &self.optimiser.program, self.optimiser.rule, self.table.everything,
                               self.cover(i))
                    self.optimiser.measure(&stakes)
                    net, changed = self.optimiser.gain - self.optimiser.loss, True
            merit = worth(&stakes, net) - self.code.rule_bits(rule_at(self.h, i))
            if net <= 0 or stakes.needed <= 0 or merit + self.code.order_bits(self.h.n_rules) <= 0:
                self.delete(i)
                changed = True
            else:
                self.errors -= net
                self.table.kernel.blend(self.after, self.cover(i), members(self.table, label), self.after, n_words)
        copy_words(self.right, self.after, n_words)
        self.h.correct = self.table.total - self.errors
        return changed
