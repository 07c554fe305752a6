"""The way in for pickles of gabil 1.0, which name private modules and classes that no longer exist."""

from typing import Any


def upgrade(attributes: dict[str, Any]) -> dict[str, Any]:
    return attributes
