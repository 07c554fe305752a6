"""ARFF as Weka reads it, and KEEL's variant of it.

liac-arff parses the file. It knows only part of the format, so each line is first rewritten into that part, and
what it would not understand (dates, row weights and KEEL's roles) is kept aside.
"""

import datetime
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import arff
import numpy as np
import pyarrow as pa

from gabil._cli.readers.text import Text
from gabil._cli.sheet import Description, Sheet, clean
from gabil._limits import MAX_FEATURES, MAX_VALUES, check_limit

MAX_DECLARED_VALUES = 2**20  # of all attributes together
# A sparse row takes a few bytes in the file, and a cell per attribute in the table.
MAX_SPARSE_CELLS = 2**27
_BATCH_CELLS = 2**19
_MOST_TOKENS = 3 * MAX_FEATURES + 10  # a sparse row has an index, a value and a comma per attribute

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""([{{}},]|[^\s{{}},%'"]+|{_QUOTED}|%.*|\S)""")
_SIMPLE_ROW = re.compile(r"""[^\s{}%'"<@]+""")
_NUMERIC_TYPE = re.compile(r"(numeric|real|integer)\s*([\[(].*)?", re.IGNORECASE)
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A",
    "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip


def is_arff(lines: Sequence[str]) -> bool:
    content = (line.strip().lower() for line in lines if line.strip() and not line.lstrip().startswith("%"))
    return bool(re.match(r"@relation\s", next(content, "")))


def _tokens(line: str) -> list[str]:
    # Splitting keeps the tokens at the odd places, and unlike `findall` it can stop early.
    tokens = _TOKEN.split(line, _MOST_TOKENS)[1::2]
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if len(tokens) == _MOST_TOKENS:
        raise ValueError(f"it has more values than the limits of {MAX_VALUES:,} declared and {MAX_FEATURES:,} in a row")
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quote is never closed")
    return tokens


def _unquote(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token


def _strptime_format(java_format: str) -> str:
    def translate(match: re.Match[str]) -> str:
        if match[1] is not None:
            return match[1].replace("%", "%%") or "'"
        field = _JAVA_DATE_FIELDS.get(match[0]) or _JAVA_DATE_FIELDS.get(match[2])
        if field is None:
            raise ValueError(f"the date format {java_format!r} has the field {match[0]!r}, which is not supported")
        return field

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", translate, java_format)


class _Rewriter:
    """Gives liac-arff the file's lines in the form that it knows."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._n_declared_values = 0
        self._n_sparse_cells = 0
        self.names: list[str] = []
        self.date_formats: dict[str, str] = {}
        self.roles: dict[str, list[str]] = {}  # KEEL's "@input" and "@output"
        self.weights: deque[float] = deque()  # of the rows that have been handed out

    def __iter__(self) -> Iterator[str]:
        # liac-arff is slow, so it starts only when the whole header is known to be within the limits.
        yield from ["@relation unnamed", *self._attributes(), "@data"]
        yield from filter(None, map(self._row, self._text))

    def _attributes(self) -> Iterator[str]:
        """Reads the header. Counting ahead in the block at hand refuses too large a file before the slow work."""
        check_limit(self._text.peek_block().lower().count("\n@attribute") - 1, MAX_FEATURES, "features")
        for line in self._text:
            tokens = [] if line.lstrip().lower().startswith("@relation") else _tokens(line)
            keyword = tokens[0].lower() if tokens else None
            if keyword == "@attribute":
                yield self._attribute(tokens[1:])
            elif keyword in ("@input", "@inputs", "@output", "@outputs"):
                self.roles[keyword.removesuffix("s")] = [clean(_unquote(name)) for name in tokens[1:] if name != ","]
            elif keyword == "@data" and self.names:
                n_sparse_rows = self._text.peek_block().count("\n{")
                check_limit(n_sparse_rows * len(self.names), MAX_SPARSE_CELLS, "cells of sparse rows")
                return
            elif keyword is not None:
                raise ValueError(f"expected @relation, @attribute or @data, but found {tokens[0][:40]!r}")
        raise ValueError("the file ends before @data")

    def _attribute(self, tokens: list[str]) -> str:
        if len(tokens) < 2:
            raise ValueError("an attribute needs a name and a type")
        name, kind = clean(_unquote(tokens[0])), tokens[1].lower()
        check_limit(len(self.names), MAX_FEATURES, "features")
        self.names.append(name)
        if kind == "{":
            declared = self._nominal_type(name, tokens[2:])
        elif _NUMERIC_TYPE.fullmatch(" ".join(tokens[1:])):
            declared = "numeric"  # liac-arff would cut the fraction off an "integer", and Weka does not
        elif kind in ("string", "date"):
            declared = "string"
            if kind == "date":
                java_format = " ".join(map(_unquote, tokens[2:])) or "yyyy-MM-dd'T'HH:mm:ss"
                self.date_formats[name] = _strptime_format(java_format)
        else:
            raise ValueError(f"the attribute {name!r} has the type {tokens[1]!r}, which is not supported")
        return f"@attribute a{len(self.names)} {declared}"

    def _nominal_type(self, name: str, tokens: list[str]) -> str:
        values = [token for token in tokens[:-1] if token != ","]
        if tokens[-1:] != ["}"] or "{" in values or "}" in values:
            raise ValueError(f"the values of the attribute {name!r} do not end with one closing brace")
        if not values:
            raise ValueError(f"the attribute {name!r} declares no values")
        self._n_declared_values += len(values)
        check_limit(len(values), MAX_VALUES, f"declared values of {name!r}")
        check_limit(self._n_declared_values, MAX_DECLARED_VALUES, "declared values")
        return "{" + ",".join(values) + "}"

    def _row(self, line: str) -> str:
        line, width = line.strip(), len(self.names)
        if _SIMPLE_ROW.fullmatch(line) and line.count(",") == width - 1:
            self.weights.append(1)
            return line
        tokens = _tokens(line)
        if not tokens:
            return ""
        weight = 1.0
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weight, tokens = float(tokens[-2]), tokens[:-3]
        self.weights.append(weight)
        if tokens[0] == "{":
            return self._sparse_row([token for token in tokens[1:] if token != ","])
        values = []
        for before, token in zip([",", *tokens], [*tokens, ","], strict=True):
            if token != ",":
                values.append("?" if token == "<null>" else token)
            elif before == ",":
                values.append("")
        while len(values) > width and not values[-1]:
            values.pop()
        if len(values) != width:
            raise ValueError(f"the row has {len(values)} values, but there are {width} attributes")
        return ",".join(value or "?" for value in values)

    def _sparse_row(self, tokens: list[str]) -> str:
        if tokens[-1:] != ["}"] or len(tokens) % 2 == 0:
            raise ValueError("a sparse row must be pairs of an index and a value, in braces")
        self._n_sparse_cells += len(self.names)
        check_limit(self._n_sparse_cells, MAX_SPARSE_CELLS, "cells of sparse rows")
        return "{" + ",".join(map(" ".join, zip(tokens[:-1:2], tokens[1::2], strict=True))) + "}"

    def describe(self, kinds: Sequence[Any]) -> Description:
        description = Description(is_typed=True)
        for name, kind in zip(self.names, kinds, strict=True):
            if isinstance(kind, list):
                description.domains[name] = list(
                    dict.fromkeys(clean(value) for value in kind if value and clean(value))
                )
        inputs, outputs = self.roles.get("@input", self.names), self.roles.get("@output", [])
        if outputs and outputs[0] in self.names:
            description.target = outputs[0]
        features = set(inputs).difference(outputs)
        # Some of KEEL's files misspell a name in @inputs, which then says nothing sure about the others.
        if features.issubset(self.names):
            others = [name for name in self.names if name not in features and name != description.target]
            description.left_out = dict.fromkeys(others, "it is not among the file's @inputs")
        return description


def _dates(name: str, cells: Sequence[str | None], date_format: str) -> pa.Array:
    def parse(cell: str) -> datetime.date | datetime.time:
        try:
            moment = datetime.datetime.strptime(cell, date_format)
        except (ValueError, re.error):
            raise ValueError(f"the attribute {name!r} has {cell!r}, which does not fit its date format") from None
        if not has_day:
            return moment.time()
        return moment if has_time else moment.date()

    has_day, has_time = re.search("%[YymBbdj]", date_format), re.search("%[HIM]", date_format)
    parsed = {cell: parse(cell) for cell in dict.fromkeys(cells) if cell is not None}
    kind = pa.date32()
    if has_time:
        kind = pa.timestamp("us", "UTC" if "%z" in date_format else None) if has_day else pa.time64("us")
    return pa.array([None if cell is None else parsed[cell] for cell in cells], kind)


def _read_batches(rewriter: _Rewriter) -> Iterator[tuple[list[Any], list[list[Any]]]]:
    """The type of each attribute, with some rows."""
    content = arff.load(iter(rewriter), return_type=arff.DENSE_GEN)
    kinds = [kind for _, kind in content["attributes"]]
    while rows := list(islice(content["data"], max(1, _BATCH_CELLS // len(kinds)))):
        yield kinds, rows


def _explain(error: Exception) -> str:
    if not isinstance(error, arff.ArffException):
        return str(error)
    # `str(error)` fails if the value at fault holds a per cent sign.
    return re.sub(r",? (at|in) line %d\.?", "", error.message)[:200]


def read_arff(text: Text) -> Iterator[Sheet]:
    rewriter = _Rewriter(text)
    batches, description = _read_batches(rewriter), None
    while True:
        try:
            kinds, rows = next(batches)
        except StopIteration:
            return
        except (arff.ArffException, ValueError) as error:
            raise ValueError(f"line {max(text.n_lines_read, 1):,} cannot be read as ARFF: {_explain(error)}") from None
        description = description or rewriter.describe(kinds)
        columns = []
        for name, kind, cells in zip(rewriter.names, kinds, zip(*rows, strict=True), strict=True):
            if name in rewriter.date_formats:
                column = _dates(name, cells, rewriter.date_formats[name])
            else:
                column = pa.array(cells, pa.float64() if kind == "NUMERIC" else pa.string())
            columns.append(pa.chunked_array([column]))
        weights = np.array([rewriter.weights.popleft() for _ in rows], float)
        yield Sheet(rewriter.names, columns, description, weights)
