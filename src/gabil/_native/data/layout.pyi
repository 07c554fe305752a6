from collections.abc import Iterable

class Layout:
    n_features: int
    n_genes: int
    n_words: int
    stride: int
    sizes: tuple[int, ...]
    bins: tuple[int, ...]
    in_digits: bool
    def __init__(self, sizes: Iterable[int], bins: Iterable[int], in_digits: bool = False) -> None: ...
