"""The mark of a target that is kept though it is missed, always or in some runs."""

import pytest

KNOWN_MISS = pytest.mark.xfail(reason="a known miss; the manual gives its figure", raises=AssertionError)
