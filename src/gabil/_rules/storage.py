"""The JSON format of a saved model, and its files. Every released format version must stay readable."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gabil._input.values import Value, is_number, plain
from gabil._limits import MAX_CLASSES, MAX_COUNTS, MAX_FILE_BYTES, MAX_RULES, check_limit

FORMAT, VERSION = "gabil-rules", 1

Document: TypeAlias = dict[str, Any]


class Model(NamedTuple):
    rules: list[tuple[Any, Any]]
    default: Any
    classes: Sequence[Value]
    features: Sequence[str] | None
    counts: np.ndarray | None
    class_weights: np.ndarray | None


def pack(model: Model) -> Document:
    entries: list[dict[str, Any]] = [{"if": rule, "then": label} for rule, label in model.rules]
    entries.append({"then": model.default})
    if model.counts is not None:
        for entry, row in zip(entries, model.counts, strict=True):
            entry["counts"] = [[model.classes[code], plain(row[code], "")] for code in np.flatnonzero(row).tolist()]
    return {
        "format": FORMAT,
        "version": VERSION,
        "features": None if model.features is None else list(model.features),
        "classes": list(model.classes),
        "class_weights": None if model.class_weights is None else model.class_weights.tolist(),
        "rules": entries[:-1],
        "default": entries[-1],
    }


def check_format(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"this is not a gabil model: it lacks the format mark {FORMAT!r}")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"the model is damaged: {version!r} is not a format version")
    if version > VERSION:
        raise ValueError(f"the model has format version {version}, newer than {VERSION}; upgrade gabil to open it")


def _check_keys(entry: Any, what: str, required: set[str], optional: str = "") -> None:
    if not isinstance(entry, dict):
        raise ValueError(f"{what} is not an object")
    for key in sorted(required - entry.keys()):
        raise ValueError(f"{what} lacks {key!r}")
    for key in sorted(entry.keys() - required - {optional}):
        raise ValueError(f"{what} has the unknown key {key!r}")


def _amount(number: Any, what: str) -> float:
    if not is_number(number) or not 0 <= number <= 1e150:
        raise ValueError(f"{what} must be finite numbers that are not negative, not {number!r}")
    return float(number)


def _unpack_counts(entries: list[dict[str, Any]], classes: list[Value]) -> np.ndarray | None:
    # A rule that someone added to the file by hand makes the others' counts stale.
    if not all("counts" in entry for entry in entries):
        return None
    check_limit(len(entries) * len(classes), MAX_COUNTS, "rules times classes")
    counts, codes = np.zeros((len(entries), len(classes))), {label: code for code, label in enumerate(classes)}
    for row, entry in zip(counts, entries, strict=True):
        if not isinstance(entry["counts"], list):
            raise ValueError("'counts' must be a list of [label, count]")
        for label, count in entry["counts"]:
            if label not in codes:
                raise ValueError(f"'counts' names {label!r}, which is not among the classes")
            row[codes[label]] = _amount(count, "counts")
    return counts


def unpack(document: Document) -> Model:
    """Checks the document's shape. `RuleSet` checks the rules, labels and features."""
    _check_keys(
        document, "the model", {"format", "version", "features", "classes", "class_weights", "rules", "default"}
    )
    rules, classes, weights = document["rules"], document["classes"], document["class_weights"]
    if not isinstance(rules, list) or not isinstance(classes, list):
        raise ValueError("'rules' and 'classes' must be lists")
    check_limit(len(rules), MAX_RULES, "rules")
    check_limit(len(classes), MAX_CLASSES, "classes")
    for index, entry in enumerate(rules):
        _check_keys(entry, f"rule {index}", {"if", "then"}, "counts")
        if not isinstance(entry["if"], dict):
            raise ValueError(f"the conditions of rule {index} are not an object")
    _check_keys(document["default"], "the default", {"then"}, "counts")
    if weights is not None:
        if not isinstance(weights, list) or len(weights) != len(classes):
            raise ValueError("'class_weights' must hold one number per class")
        weights = np.array([_amount(weight, "class weights") for weight in weights])
    pairs = [(entry["if"], entry["then"]) for entry in rules]
    counts = _unpack_counts([*rules, document["default"]], classes)
    return Model(pairs, document["default"]["then"], classes, document["features"], counts, weights)


def dump(document: Document) -> str:
    """One line per rule, so that people can read it and compare versions."""

    def field(key: str, value: Any) -> str:
        if key == "rules" and value:
            return '  "rules": [\n    ' + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return f'  "{key}": {json.dumps(value)}'

    text = "{\n" + ",\n".join(field(key, value) for key, value in document.items()) + "\n}\n"
    check_limit(len(text), MAX_FILE_BYTES, "bytes in a model")
    return text


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} occurs twice")
        found[key] = value
    return found


def parse(text: str | bytes) -> Document:
    if not isinstance(text, str | bytes):
        raise TypeError(f"from_json needs JSON text, not a {type(text).__name__}; RuleSet.load reads a file")
    if len(text) > MAX_FILE_BYTES:
        raise ValueError(f"the model is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this is not a gabil model, or it is truncated: invalid JSON ({error})") from None


def read_bounded(path: str | os.PathLike) -> bytes:
    with open(path, "rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def write_atomically(path: str | os.PathLike, text: str) -> None:
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot save to {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot save to {path}: its folder does not exist")
    # A file inside a temporary folder gets the usual permissions; a temporary file would be private.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".gabil-") as folder:
        draft = Path(folder, "model")
        with open(draft, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
