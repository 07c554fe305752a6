"""The guided search: a few niches, each holding the best list of rules found for its objective.

Niche 0 is the answer, and the others keep up variety. In a ladder, every niche is an answer.
"""
cimport cython
from cpython.ref cimport PyObject
from libc.math cimport ceil, round
from libc.stdint cimport int64_t, uint64_t

from gabil._native.classic.repair cimport repair_best
from gabil._native.data.groups cimport Groups
from gabil._native.data.population cimport Hypothesis, Population, assign, resize
from gabil._native.guided.description_length cimport DescriptionLength
from gabil._native.guided.list_editor cimport ListEditor
from gabil._native.guided.mutations cimport graft, vary
from gabil._native.guided.objective cimport Objective
from gabil._native.loop.deadline cimport CONVERGED, EVOLVED, MAX_RULES, REPAIRED, RUNNING, UNATTAINABLE, Reason
from gabil._native.loop.evolution cimport Evolution
from gabil._native.loop.language cimport ANY_LABEL
from gabil._native.loop.random_numbers cimport below, draw
from gabil._native.match.scoring cimport score_unscored


cdef enum:
    N_CHILDREN = 16
    PATIENCE = 6  # generations without progress that end a search


@cython.final
cdef class Guided(Evolution):
    cdef DescriptionLength code
    # The lists own the objects. The arrays reach them without the GIL.
    cdef list editors, objectives
    cdef PyObject** editor_of      # per thread
    cdef PyObject** objective_of   # per niche
    cdef Objective objective       # that of the answer
    cdef Population spare
    cdef bint is_ladder
    cdef bint is_surging           # the last generation cut the answer's cost by over 2%
    cdef Py_ssize_t last_progress, patience
    cdef int64_t spent, budget
    cdef uint64_t seeds[N_CHILDREN]
    cdef Py_ssize_t niches[N_CHILDREN]

    def __init__(self, task, run, objectives, settings):
        """Members that are not seeded start without rules."""
        Evolution.__init__(self, task, run)
        self.objectives = [<Objective?>objective for objective in objectives if objective is not None]
        if len(self.objectives) != self.population.size:
            raise ValueError("expected one objective per member")
        self.objective = self.objectives[0]
        self.code = self.objective.code
        if self.code.layout is not self.table.layout:
            raise ValueError("the objectives were made for another table")
        self.editors = [ListEditor(self, self.code) for _ in range(self.n_threads)]
        self.editor_of, self.objective_of = self.addresses(self.editors), self.addresses(self.objectives)
        self.is_ladder = settings.is_ladder
        self.offspring = Population(self.table.layout, self.table.n_classes, N_CHILDREN)
        self.spare = Population(self.table.layout, self.table.n_classes, 2)
        self.patience = <Py_ssize_t>ceil(PATIENCE * settings.effort)
        # Work is counted in steps, not in time, so that a seed fixes the result.
        cells = self.table.n_rows * self.table.layout.n_features
        self.budget = <int64_t>(settings.effort * (1.6e7 + 1.6e5 * cells**0.5))

    cdef PyObject** addresses(self, list objects) except NULL:
        cdef PyObject** addresses = <PyObject**>self.arena.take(len(objects) * sizeof(void*))
        for index, thing in enumerate(objects):
            addresses[index] = <PyObject*>thing
        return addresses

    cdef double cost_in(self, Py_ssize_t niche, const Hypothesis* h) noexcept nogil:
        return (<Objective>self.objective_of[niche]).cost(h)

    cdef bint beats(self, Py_ssize_t niche, const Hypothesis* a, const Hypothesis* b) noexcept nogil:
        """Ties go to the shorter rules, and then to the fewer errors."""
        cdef double lead = self.cost_in(niche, b) - self.cost_in(niche, a)
        if lead != 0:
            return lead > 0
        lead = round(256 * b.bits) - round(256 * a.bits)
        return lead > 0 or (lead == 0 and a.correct > b.correct)

    cdef Py_ssize_t n_answers(self) noexcept nogil:
        return self.population.size if self.is_ladder else 1

    cdef int rescore(self, Hypothesis* h) except -1 nogil:
        h.bits = self.code.model_bits(h)
        return score_unscored(self.table, self.programs, h, 1)

    cdef int start(self) except -1 nogil:
        cdef Py_ssize_t i
        cdef Hypothesis* members = self.population.members
        for i in range(self.population.size):
            if i >= self.n_seeded:
                resize(members + i, 0)
                members[i].default_label = self.language.default_label
                if members[i].default_label == ANY_LABEL:
                    members[i].default_label = self.starting_default(i)
            self.rescore(members + i)
        if self.fitness is not None:
            self.judge(self.population)
        for i in range(self.population.size):
            self.admit(0, members + i)
        return 0

    cdef Py_ssize_t starting_default(self, Py_ssize_t niche) noexcept nogil:
        """Neighbouring niches start from different classes."""
        cdef Py_ssize_t label = 0
        for _ in range(32):
            label = self.table.labels[below(&self.rng, self.table.n_rows)]
            if niche < 2 or label != self.population.members[niche - 1].default_label:
                break
        return label

    cdef int work(self, Py_ssize_t task, Py_ssize_t thread) except -1 nogil:
        return self.make_child(<ListEditor>self.editor_of[thread], task)

    cdef int make_child(self, ListEditor editor, Py_ssize_t task) except -1 nogil:
        cdef Hypothesis* child = self.offspring.members + task
        cdef Py_ssize_t niche = self.niches[task]
        assign(child, self.population.members + niche)
        if self.deadline.expired():
            return 0
        editor.load(child, self.seeds[task])
        vary(editor, self.population.members + below(&editor.optimiser.rng, self.population.size),
             <Objective>self.objective_of[niche])
        child.bits = self.code.model_bits(child)
        return 0

    cdef int admit(self, Py_ssize_t niche, const Hypothesis* h) except -1 nogil:
        if self.beats(niche, h, self.population.members + niche):
            assign(self.population.members + niche, h)
            if niche < self.n_answers():
                self.last_progress = self.generation
        return 0

    cdef int merge_siblings(self, Py_ssize_t niche) except -1 nogil:
        """Gives the niche its best child, and then each sibling's improvement that still is one."""
        cdef Hypothesis* member = self.population.members + niche
        cdef Hypothesis* parent = self.spare.members
        cdef Hypothesis* trial = self.spare.members + 1
        cdef Py_ssize_t i, n = 0, place
        cdef const Hypothesis* improved[N_CHILDREN]
        for i in range(self.offspring.size):
            if self.niches[i] == niche and self.beats(niche, self.offspring.members + i, member):
                place = n
                while place and self.beats(niche, self.offspring.members + i, improved[place - 1]):
                    improved[place] = improved[place - 1]
                    place -= 1
                improved[place] = self.offspring.members + i
                n += 1
        if not n:
            return 0
        assign(parent, member)
        self.admit(niche, improved[0])
        if self.fitness is not None:
            return 0
        for i in range(1, n):
            if not self.deadline.expired():
                assign(trial, member)
                graft(trial, parent, improved[i], self.language.max_rules)
                self.rescore(trial)
                self.admit(niche, trial)
        return 0

    cdef int breed(self) except -1 nogil:
        cdef Py_ssize_t i, niche, n_niches = self.population.size, n = self.offspring.size
        # Variety pays on small tables, and on large ones the answer needs the children.
        cdef Py_ssize_t n_others = 4 if self.table.n_rows > 8192 else 12
        for i in range(n):
            self.seeds[i] = draw(&self.rng)
            self.niches[i] = 0
            if self.is_ladder:
                self.niches[i] = n_niches - 1 - (self.generation * n + i) % n_niches
            elif i < n_others and n_niches > 1:
                self.niches[i] = 1 + (self.generation * n_others + i) % (n_niches - 1)
        cdef double before = self.cost_in(0, self.population.members)
        self.share(n)
        if self.fitness is not None:
            self.judge(self.offspring)
        for niche in range(n_niches):
            self.merge_siblings(niche)
        for niche in range(self.n_answers()):
            for i in range(n_niches):
                self.admit(niche, self.population.members + i)
            for i in range(n):
                self.admit(niche, self.offspring.members + i)
        self.is_surging = self.fitness is None and self.cost_in(0, self.population.members) < 0.98 * before
        self.spent = 0
        for i in range(self.n_threads):
            self.spent += (<ListEditor>self.editor_of[i]).optimiser.scan.work
        return 0

    cdef bint short_of_floor(self) noexcept nogil:
        return self.objective.has_floor and self.table.total - self.population.members.correct > self.objective.allowed

    cdef Reason verdict(self) noexcept nogil:
        cdef Py_ssize_t idle = self.generation - self.last_progress
        if self.short_of_floor():
            return CONVERGED if idle >= PATIENCE else RUNNING
        if idle >= self.patience * (1 if self.population.members.n_rules else 3):
            return CONVERGED
        return CONVERGED if self.spent >= self.budget and not self.is_surging else RUNNING

    cdef int tidy(self, ListEditor editor, Py_ssize_t niche) except -1 nogil:
        """Removes every dead rule and needless condition, and nothing that the consistency depends on."""
        cdef Hypothesis* h = self.spare.members
        assign(h, self.population.members + niche)
        editor.load(h, 0)
        while editor.prune((<Objective>self.objective_of[niche]).tidying_prices(), True):
            pass
        h.bits = self.code.model_bits(h)
        if self.fitness is not None:
            self.judge(self.spare)
            if h.cost > self.population.members[niche].cost:
                return 0
        return assign(self.population.members + niche, h)

    cdef int finish(self) except -1 nogil:
        cdef Py_ssize_t niche
        if self.reason == CONVERGED and self.objective.has_floor:
            self.reason = EVOLVED
            if self.short_of_floor():
                with gil:
                    repair_best(self, Groups(self.table), self.table.total - self.objective.allowed, self.table.total)
            if self.objective.lowered and self.reason in (EVOLVED, REPAIRED):
                self.reason = UNATTAINABLE
        for niche in range(self.n_answers()):
            self.tidy(<ListEditor>self.editor_of[0], niche)
        if self.reason == CONVERGED and self.population.members.n_rules >= self.language.max_rules:
            self.reason = MAX_RULES
        return 0

    def rank(self):
        return self.cost_in(0, self.population.members), round(256 * self.population.members.bits)
