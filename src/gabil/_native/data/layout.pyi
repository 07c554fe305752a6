from collections.abc import Iterable

class Layout:
    n_features: int
    n_genes: int
    n_words: int
    stride: int
    sizes: tuple[int, ...]
    bins: tuple[int, ...]
    def __init__(self, sizes: Iterable[int], bins: Iterable[int]) -> None: ...
