"""What every plot needs."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes


def get_axes(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    """`ax`, or the axes of a new figure of `size` inches."""
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def literal(text: str) -> str:
    """Users' text, escaped for matplotlib, where dollar signs would start a formula."""
    return text.replace("$", r"\$")
