"""Learns small, readable rule sets from tables."""

from pathlib import Path as _Path

from gabil import _old_pickles
from gabil._estimators.agabil import AGABIL
from gabil._estimators.agabil import Candidate as _Candidate
from gabil._estimators.gabil import GABIL
from gabil._estimators.rule_features import RuleFeatures
from gabil._estimators.version_space import VersionSpace
from gabil._native.hitting_sets.budget import BudgetError
from gabil._rules.rule import Rule
from gabil._rules.ruleset import RuleSet
from gabil._rules.ruleset import from_document as _from_document
from gabil._search.progress import Progress as _Progress
from gabil._version_space.diagram import Diagram as _Diagram

__all__ = ["AGABIL", "GABIL", "BudgetError", "Rule", "RuleFeatures", "RuleSet", "VersionSpace", "get_include"]
__version__ = "1.0.0"

_old_pickles.install(
    {
        "_agabil.AGABIL": AGABIL,
        "_agabil.Candidate": _Candidate,
        "_gabil.GABIL": GABIL,
        "_progress.Progress": _Progress,
        "_rule.Rule": Rule,
        "_ruleset.RuleSet": RuleSet,
        "_ruleset._unpickle": _from_document,
        "_space.diagram.Diagram": _Diagram,
        "_space.estimator.VersionSpace": VersionSpace,
        "_transformer.RuleFeatures": RuleFeatures,
    }
)


def get_include() -> str:
    """The folder of `gabil.h`, for a C compiler's include path."""
    return str(_Path(__file__).parent / "include")
