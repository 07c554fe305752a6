"""A version space at one moment: its examples, read in one language with one positive class."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from gabil._rules.rule import Rule
from gabil._rules.ruleset import RuleSet
from gabil._version_space.conflict import find_conflict
from gabil._version_space.diagram import notation, show_cell
from gabil._version_space.evidence import Cell, Evidence
from gabil._version_space.hypotheses import NO, UNDECIDED, YES, Hypotheses
from gabil._version_space.lattice import Lattice
from gabil._version_space.unbiased import Unbiased


class State:
    def __init__(self, evidence: Evidence, language: str, pos_label: Cell) -> None:
        self.evidence, self.language, self.pos_label = evidence, language, pos_label
        self.index, self.codes, self.domains = evidence.index, evidence.codes, evidence.domains()
        self.lattice = Lattice(dict(zip(evidence.names, self.domains, strict=True)), language == "sets")
        mark = evidence.mark_of(pos_label)
        self.positive = evidence.marks == mark
        self.space: Hypotheses | Unbiased
        if language == "unbiased":
            self.space = Unbiased(list(map(len, self.domains)), self.codes, self.positive)
        else:
            allowed = [(seen & mark) > 0 for seen in evidence.seen] if mark else None
            self.space = Hypotheses(self.lattice, self.index, allowed, self.codes, np.flatnonzero(~self.positive))

    def hypotheses(self) -> Hypotheses:
        if isinstance(self.space, Unbiased):
            raise ValueError("the unbiased language only predicts: its members are not single rules")
        return self.space

    @cached_property
    def conflict(self) -> list[int]:
        negative = self.space.covered_negative
        return [] if negative is None else find_conflict(self.codes, self.positive, negative, self.language)

    def contains(self, rule: Rule) -> bool:
        try:
            if self.language != "unbiased":
                rule = self.lattice.write(self.lattice.read(rule))
            rules = RuleSet([] if rule.is_empty else [(rule, True)], False, features=self.evidence.names)
        except ValueError:
            return False
        frame, _ = self.evidence.decode(self.evidence.names)
        return not frame.n_rows or bool((rules.predict(frame) == self.positive).all())

    def positive_shares(self, codes: np.ndarray, budget: int) -> np.ndarray:
        """The share of the votes for yes. It is one half only for an exact tie."""
        if self.space.is_empty:
            return np.full(codes.shape[1], self.positive.mean())
        answers = self.space.decide(codes)
        shares = np.select([answers == YES, answers == NO], [1.0, 0.0], 0.5)
        split = np.flatnonzero(answers == UNDECIDED)
        if len(split) and self.language != "unbiased":
            votes, places = self.space.votes(codes[:, split], budget)
            exact = np.array([yes / (yes + no) for yes, no in votes])
            leads = np.array([(yes > no) - (yes < no) for yes, no in votes])
            shares[split] = np.where(exact == 0.5, 0.5 + leads * 2.0**-52, exact)[places]
        return shares

    def trace(self, max_general: int, budget: int) -> Iterator[str]:
        """Replays the examples under the final domains."""
        values = [list(index) for index in self.index]
        allowed = [np.zeros(len(index), bool) for index in self.index]
        for n_seen in range(len(self.positive) + 1):
            title, row = "Start", self.codes[:, n_seen - 1] if n_seen else ()
            if n_seen:
                cells = ",".join(show_cell(domain[code]) for domain, code in zip(values, row, strict=True))
                title = f"Row {n_seen - 1}: ({cells}) is {'positive' if self.positive[n_seen - 1] else 'negative'}"
                for held, code in zip(allowed, row, strict=True):
                    held[code] |= self.positive[n_seen - 1]
            negatives = np.flatnonzero(~self.positive[:n_seen])
            space = Hypotheses(
                self.lattice, self.index, allowed if len(negatives) < n_seen else None, self.codes, negatives
            )
            general = [notation(rule, self.lattice) for rule in islice(space.general(budget), max_general + 1)]
            general[max_general:] = ["..."] * (len(general) > max_general)
            specific = [notation(rule, self.lattice) for rule in space.specific()]
            yield f"{title}\n  S: {' '.join(specific) or 'none'}\n  G: {' '.join(general) or 'none'}"
            if space.is_empty:
                return
