"""Exact counts of version spaces, which are #P-hard in general. Sets are Python integers here, as counts are."""
cimport cython

from gabil._native.hitting_sets.budget cimport Budget

from gabil._native.hitting_sets.budget import BudgetError

# These bound the memory, in 64-bit words, and the C stack.
cdef Py_ssize_t MOST_WORDS = 4_000_000
cdef Py_ssize_t MOST_DEPTH = 1_000
cdef object ONE = 1


@cython.final
cdef class HittingSetCounter:
    """Splits into components, branches on an item, and caches each component's count."""

    cdef list edges
    cdef dict cache
    cdef Budget budget
    cdef Py_ssize_t n_items
    cdef Py_ssize_t price             # the steps that reading one edge costs
    cdef Py_ssize_t n_cached, n_held  # the words in the cache, and in the calls under way

    def __cinit__(self, list edges not None, Py_ssize_t n_items):
        self.edges, self.n_items, self.price, self.cache = edges, n_items, 1 + n_items // 512, {}

    def count(self, avoided, Budget budget not None):
        """The hitting sets that hold none of the items `avoided`."""
        self.budget, self.n_held = budget, 0
        return self.over(self.without(self.edges, avoided), self.n_items - avoided.bit_count(), 0)

    cdef list without(self, list edges, items):
        """The edges less some items, and less the edges that then contain another."""
        cdef list shrunk = sorted({edge & ~items for edge in edges if edge & items}, key=int.bit_count)
        cdef list kept = [], rest = []
        self.budget.spend(self.price * len(edges))
        for edge in shrunk:
            if not self.is_covered(edge, kept):
                kept.append(edge)
        for edge in edges:
            if not edge & items and not self.is_covered(edge, kept):
                rest.append(edge)
        return kept + rest

    cdef bint is_covered(self, edge, list smaller) except -1:
        """Looks only at the first few: the smallest edges cover the most."""
        cdef Py_ssize_t i, n = min(len(smaller), 32)
        self.budget.spend(self.price * n // 2)
        for i in range(n):
            if smaller[i] & edge == smaller[i]:
                return True
        return False

    cdef object over(self, list edges, Py_ssize_t n_items, Py_ssize_t depth):
        """The hitting sets among `n_items` items, which include all those of the edges."""
        cdef list component, rest
        cdef Py_ssize_t before
        if 0 in edges:
            return 0
        total = ONE
        while edges:
            items, component, before = edges[0], [], -1
            while len(component) > before:
                self.budget.spend(self.price * len(edges))
                before, rest = len(component), []
                for edge in edges:
                    if edge & items:
                        items |= edge
                        component.append(edge)
                    else:
                        rest.append(edge)
                edges = rest
            n_items -= items.bit_count()
            total *= self.connected(component, items.bit_count(), depth)
        return total << n_items

    cdef object connected(self, list edges, Py_ssize_t n_items, Py_ssize_t depth):
        if len(edges) == 1:
            return (ONE << n_items) - 1
        edges.sort()
        key = tuple(edges)
        total = self.cache.get(key)
        if total is not None:
            return total
        cdef Py_ssize_t words = len(edges) * (6 + self.n_items // 60) + 16
        self.n_held += words
        if depth > MOST_DEPTH or self.n_held > 4 * MOST_WORDS:
            raise BudgetError("this version space is too large to count exactly; drop features, or use decide()")
        twins = self.pivot(edges)
        n_items -= twins.bit_count()
        with_some_twin = self.over([edge for edge in edges if not edge & twins], n_items, depth + 1)
        with_no_twin = self.over(self.without(edges, twins), n_items, depth + 1)
        total = with_some_twin * ((ONE << twins.bit_count()) - 1) + with_no_twin
        self.n_held -= words
        self.n_cached += words
        if self.n_cached > MOST_WORDS:
            self.cache, self.n_cached = {}, words
        self.cache[key] = total
        return total

    cdef object pivot(self, list edges):
        """A frequent item of the smallest edge, with all the items that lie in exactly the same edges."""
        cdef Py_ssize_t n, most = 0
        left = min(edges, key=int.bit_count)
        for _ in range(4):
            item, n = left & -left, 0
            self.budget.spend(self.price * len(edges))
            for edge in edges:
                if edge & item:
                    n += 1
            if n > most:
                best, most = item, n
            left ^= item
            if not left:
                break
        twins = -1
        for edge in edges:
            twins &= edge if edge & best else ~edge
        return twins


def count_uncovering(list features not None, Py_ssize_t n_rows, bint sets, Budget budget not None):
    """The rules, other than the empty one, that match none of `n_rows` rows.

    `features` holds, per feature and value, the set of the rows with that value. Rules are built up feature by
    feature, and those that still match the same rows are counted together.
    """
    cdef dict ways = {(ONE << n_rows) - 1: 1}, after
    cdef Py_ssize_t price = 2 + n_rows // 512, n_absent
    cdef list present
    for values in features:
        after = {}
        for matched, count in ways.items():
            budget.spend(price * len(values))
            present = [matched & rows for rows in values if matched & rows]
            n_absent = len(values) - len(present)
            if sets:
                budget.spend(price << min(len(present), 40))
                options = [0]
                for rows in present:
                    check_room(2 * len(options), n_rows)
                    options += [option | rows for option in options]
                del options[0]
                # Any of the values that no matched row holds may be added to a set, or form one by themselves.
                ways_an_option = count << n_absent
                ways_to_none = ways_an_option - count
            else:
                options, ways_an_option, ways_to_none = [matched, *present], count, count * n_absent
            after[0] = after.get(0, 0) + ways_to_none
            for option in options:
                after[option] = after.get(option, 0) + ways_an_option
            check_room(len(after), n_rows)
        ways = after
    return ways.get(0, 0)


cdef int check_room(Py_ssize_t n_sets, Py_ssize_t n_rows) except -1:
    if n_sets * (16 + n_rows // 60) > 2 * MOST_WORDS:
        raise BudgetError("this version space is too large to count exactly; add a positive example, or use decide()")
    return 0
