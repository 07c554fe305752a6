"""What a model remembers of the file that it was learnt from."""

import types
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Union, get_args, get_origin

from gabil._cli.sheet import fold
from gabil._input.numbers import DecimalMark

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass
class Memory:
    """Saved as the model's `reading`. The options of a later command come before it."""

    target: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    skip: int = 0
    header: bool | None = None
    missing: list[str] = field(default_factory=list)
    missing_in: dict[str, list[str]] = field(default_factory=dict)
    decimal_marks: dict[str, DecimalMark | None] = field(default_factory=dict)  # has every numeric column
    units: dict[str, str] = field(default_factory=dict)
    date_orders: dict[str, DateOrder] = field(default_factory=dict)
    serial_dates: list[str] = field(default_factory=list)  # columns in which --date read numbers as dates
    look_alikes: list[str] = field(default_factory=list)  # columns in which values such as Rio and RIO were distinct

    def to_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        defaults = asdict(Memory())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    @classmethod
    def from_json(cls, saved: dict[str, Any] | None) -> "Memory":
        saved = saved or {}
        annotations = {item.name: item.type for item in fields(cls)}
        for name, value in saved.items():
            if name not in annotations or not _has_type(value, annotations[name]) or not _is_usable(name, value):
                raise ValueError(f"the model's 'reading' has an unknown or invalid entry {name!r}")
        return cls(**saved)


def is_encoding(name: str) -> bool:
    try:
        "".encode(name)  # unlike `codecs.lookup`, this refuses the codecs that are not for text, such as base64
    except (LookupError, ValueError):
        return False
    return True


def _is_usable(name: str, value: Any) -> bool:
    if name == "encoding":
        return value is None or is_encoding(value)
    return name != "skip" or 0 <= value < 10**9


def _has_type(value: Any, annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return value in parts
    if origin in (Union, types.UnionType):
        return any(_has_type(value, part) for part in parts)
    if origin is list:
        return isinstance(value, list) and all(_has_type(item, parts[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_has_type(item, parts[1]) for item in value.values())
    return type(value) is annotation


@dataclass
class Expectation:
    """What a model expects of a file. It is empty while there is no model yet."""

    features: Sequence[str] = ()
    needed: Sequence[str] = ()  # the columns that the file must have
    memory: Memory = field(default_factory=Memory)

    def is_header(self, cells: Iterable[str]) -> bool:
        """Whether the cells name every column that the model needs."""
        names = self.needed or self.features
        return bool(names) and set(map(fold, names)) <= set(map(fold, cells))

    def is_mentioned_in(self, line: str) -> bool:
        """`is_header` for a line that has not been split into cells."""
        names, line = self.needed or self.features, fold(line)
        return bool(names) and all(fold(name) in line for name in names)
