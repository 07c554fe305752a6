"""Learns small, readable rule sets from tables."""

from pathlib import Path as _Path

from gabil._estimators.agabil import AGABIL
from gabil._estimators.gabil import GABIL
from gabil._estimators.rule_features import RuleFeatures
from gabil._estimators.version_space import VersionSpace
from gabil._native.hitting_sets.budget import BudgetError
from gabil._rules.rule import Rule
from gabil._rules.ruleset import RuleSet

__all__ = ["AGABIL", "GABIL", "BudgetError", "Rule", "RuleFeatures", "RuleSet", "VersionSpace", "get_include"]
__version__ = "1.0.0"


def get_include() -> str:
    """The folder of `gabil.h`, for a C compiler's include path."""
    return str(_Path(__file__).parent / "include")
