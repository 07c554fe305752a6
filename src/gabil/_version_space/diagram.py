"""Rules in the textbook's tuple notation, and the Hasse diagram of a version space."""

from collections.abc import Sequence
from html import escape

from gabil._input.values import show
from gabil._rules.rule import Rule
from gabil._version_space.evidence import Cell
from gabil._version_space.lattice import Lattice


def show_cell(value: Cell) -> str:
    return "missing" if value is None else show(value)


def notation(rule: Rule, lattice: Lattice) -> str:
    """``(red,small,?,humid,?,?)``. The empty rule is all 0, or all ∅ where 0 is a value."""
    allowed, domains = lattice.read(rule), lattice.domains
    if allowed is None:
        slots = ["∅" if any(0 in domain for domain in domains.values()) else "0"] * len(domains)
    else:
        slots = []
        for name, domain in domains.items():
            values = [show_cell(value) for value in domain if value in allowed[name]] if name in allowed else ["?"]
            slots.append(values[0] if len(values) == 1 else "{" + "|".join(values) + "}")
    return f"({','.join(slots)})"


class Diagram:
    """A Hasse diagram. ``str()`` gives Graphviz text, and a notebook draws it."""

    def __init__(self, members: Sequence[Rule], lattice: Lattice) -> None:
        labels = {rule: notation(rule, lattice) for rule in members}
        rules = sorted(members, key=labels.__getitem__)
        self._labels = [labels[rule] for rule in rules]
        read = [lattice.read(rule) for rule in rules]
        # A member's depth is its number of items; the empty rule lies below all others.
        sizes = {name: len(domain) for name, domain in lattice.domains.items()}
        lowest = 1 + (sum(sizes.values()) - len(sizes) if lattice.sets else len(sizes))
        self._depths = [
            lowest if a is None else sum(sizes[name] - len(a[name]) for name in a) if lattice.sets else len(a)
            for a in read
        ]
        self._links = [
            (i, j)
            for i, upper in enumerate(rules)
            for j, lower in enumerate(rules)
            if self._depths[j] == self._depths[i] + 1 and lower <= upper
        ]

    def _role(self, node: int) -> str:
        """Which boundaries the node is on."""
        above, below = (any(link[end] == node for link in self._links) for end in (1, 0))
        return " ".join(["G"] * (not above) + ["S"] * (not below))

    def _text(self, node: int) -> str:
        return f"{self._role(node)}: {self._labels[node]}".removeprefix(": ")

    def __str__(self) -> str:
        lines = ["digraph version_space {", "  node [shape=box];", "  edge [dir=back];"]
        for node in range(len(self._labels)):
            # Graphviz reads both backslash escapes and character entities in a label.
            label = self._text(node).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
            lines.append(f'  n{node} [label="{label}"{", style=bold" * bool(self._role(node))}];')
        return "\n".join([*lines, *(f"  n{upper} -> n{lower};" for upper, lower in self._links), "}"])

    def __repr__(self) -> str:
        return f"<Diagram of {len(self._labels)} hypotheses>"

    def _repr_svg_(self) -> str:
        texts = [self._text(node) for node in range(len(self._labels))]
        levels = [[n for n, d in enumerate(self._depths) if d == depth] for depth in sorted(set(self._depths))]
        box = 7.3 * max(map(len, texts), default=0) + 16
        width = max(map(len, levels), default=0) * (box + 12)
        places = {
            node: (width / 2 + (i - (len(level) - 1) / 2) * (box + 12), 20 + 70 * row)
            for row, level in enumerate(levels)
            for i, node in enumerate(level)
        }
        parts = [
            f'<line x1="{places[a][0]:.0f}" y1="{places[a][1] + 12}" x2="{places[b][0]:.0f}" '
            f'y2="{places[b][1] - 12}" stroke="gray"/>'
            for a, b in self._links
        ]
        for node, (x, y) in places.items():
            fill = "#dbe9f6" if self._role(node) else "white"
            parts.append(f'<rect x="{x - box / 2:.0f}" y="{y - 12}" width="{box:.0f}" height="24" fill="{fill}" ')
            parts.append(f'stroke="gray"/><text x="{x:.0f}" y="{y + 4}">{escape(texts[node])}</text>')
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{max(70 * len(levels) - 30, 0)}" '
            f'font-family="monospace" font-size="12" text-anchor="middle">{"".join(parts)}</svg>'
        )
