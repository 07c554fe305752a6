"""The generation loop that the classic and the guided search share.

A search is handed the population that the last one left. That is batch-incremental learning: when the best
hypothesis still meets its target on the grown table, the loop ends before its first generation.
"""
from gabil._native.match.scoring cimport check_match
from gabil._native.data.memory cimport release, reserve
from gabil._native.data.population cimport total_conditions
from gabil._native.classic.repair cimport Repair
from gabil._native.loop.deadline cimport CALLBACK, MAX_GENERATIONS, RUNNING

import numpy as np

from gabil._native.loop.deadline import STOP_REASONS

HISTORY = np.dtype([("generation", "i8"), ("consistency", "f8"), ("n_rules", "i8"), ("n_conditions", "i8")])


cdef struct Record:
    int64_t generation
    double consistency
    int64_t n_rules, n_conditions


cdef class Evolution(ThreadPool):
    def __init__(self, Table table not None, Population population not None, settings, uint64_t seed,
                 Deadline deadline not None):
        """Takes over `population`, which it changes in place."""
        check_match(table, population)
        if not table.n_rows or not population.size:
            raise ValueError("a search needs examples and hypotheses")
        self.table, self.population, self.rng, self.deadline = table, population, seed, deadline
        self.language = Language(
            settings.max_rules, settings.max_conditions, table.n_classes, settings.default_label,
            settings.rule_label,
        )
        if max(self.language.default_label, self.language.rule_label) >= table.n_classes:
            raise ValueError("a label is outside the classes")
        self.max_generations = settings.max_generations
        self.arena = Arena()
        # On small tables a generation is over before a second thread could help.
        n_threads = max(1, min(settings.n_threads, 16)) if table.n_rows * table.layout.n_genes > 200_000 else 1
        self.programs = <Buffer*>self.arena.take(n_threads * sizeof(Buffer))
        self.n_threads = n_threads
        cdef Py_ssize_t i
        for i in range(population.size):
            population.members[i].correct = -1

    def __dealloc__(self):
        cdef Py_ssize_t thread
        release(&self.records)
        for thread in range(self.n_threads):
            release(self.programs + thread)

    def run(self, fitness=None, callback=None):
        """Searches, and returns why it stopped.

        `fitness(population)` gives a number per member, higher being better, in place of the built-in one.
        `callback(search)` runs after each generation and ends the search by returning true.
        """
        if self.table is None or self.reason != RUNNING:
            raise RuntimeError("a search runs once")
        self.fitness, self.callback = fitness, callback
        try:
            self.hire()
            with nogil:
                self.evolve()
        finally:
            self.dismiss()
        return STOP_REASONS[<int>self.reason]

    def history(self, Py_ssize_t start=0):
        """The best hypothesis of each generation from `start` on."""
        if self.records.size < (self.generation + 1) * sizeof(Record) or not 0 <= start <= self.generation:
            raise IndexError(f"generation {start} has not ended")
        records = (<char*>self.records.data)[start * sizeof(Record):(self.generation + 1) * sizeof(Record)]
        return np.frombuffer(records, HISTORY)

    cdef int evolve(self) except -1 nogil:
        self.start()
        while True:
            self.record()
            self.reason = self.verdict()
            if self.callback is not None:
                self.report()
            if self.reason == RUNNING and self.generation >= self.max_generations:
                self.reason = MAX_GENERATIONS
            if self.reason == RUNNING and self.deadline.expired():
                self.reason = self.deadline.reason
            if self.reason != RUNNING:
                break
            self.generation += 1
            self.breed()
        self.finish()
        return self.record()

    cdef int start(self) except -1 nogil:
        """Scores the population and puts its best member first."""
        return 0

    cdef int breed(self) except -1 nogil:
        """Makes the next generation."""
        return 0

    cdef Reason verdict(self) noexcept nogil:
        """Why the search should end now, if it should."""
        return RUNNING

    cdef int finish(self) except -1 nogil:
        """The last work on the best hypothesis, which may change `reason`."""
        return 0

    cdef int record(self) except -1 nogil:
        cdef const Hypothesis* best = self.population.members
        reserve(&self.records, max(64, self.generation + 1) * sizeof(Record))
        (<Record*>self.records.data)[self.generation] = Record(
            self.generation, <double>best.correct / self.table.total, best.n_rules,
            total_conditions(self.table.layout, best),
        )
        return 0

    cdef int report(self) except -1 nogil:
        with gil:
            try:
                if self.callback(self) and self.reason == RUNNING:
                    self.reason = CALLBACK
            except KeyboardInterrupt as error:
                self.deadline.interrupt(error)
        return 0

    cdef int judge(self, Population population) except -1 nogil:
        """Sets each member's cost from the user's fitness."""
        with gil:
            try:
                for index, value in enumerate(self.fitness(population)):
                    population.member(index).cost = -value
            except KeyboardInterrupt as error:
                self.deadline.interrupt(error)
                for index in range(population.size):
                    population.member(index).cost = 1e300
        return 0

    cdef int64_t ceiling(self) except -1 nogil:
        if self.groups is None:
            with gil:
                self.groups = Groups(self.table)
        return self.groups.ceiling

    cdef int mend(self, int64_t least, int64_t most) except -1 nogil:
        """Repairs the best hypothesis towards `least` to `most` of rightly predicted weight."""
        self.ceiling()
        with gil:
            repair = Repair(self.table, self.groups, self.deadline)
            self.reason = (<Repair>repair).run(self.population.members, self.language, least, most, &self.rng)
        return 0
