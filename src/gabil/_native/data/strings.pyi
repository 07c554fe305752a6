from typing import Any

import numpy as np

def factorize_strings(chunks: list[Any], is_large: bool) -> tuple[np.ndarray, list[Any]]: ...
