"""Opens saved models."""

from pathlib import Path

from gabil._rules.ruleset import RuleSet


def load_model_file(path: Path) -> RuleSet:
    try:
        return RuleSet.load(path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
