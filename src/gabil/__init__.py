"""Learns small, readable rule sets from tables."""

from pathlib import Path as _Path

from gabil._agabil import AGABIL
from gabil._gabil import GABIL
from gabil._native.budget import BudgetError
from gabil._rule import Rule
from gabil._ruleset import RuleSet
from gabil._space.estimator import VersionSpace
from gabil._transformer import RuleFeatures

__all__ = ["AGABIL", "GABIL", "BudgetError", "Rule", "RuleFeatures", "RuleSet", "VersionSpace", "get_include"]
__version__ = "1.0.0"


def get_include() -> str:
    """The folder of `gabil.h`, for a C compiler's include path."""
    return str(_Path(__file__).parent / "include")
