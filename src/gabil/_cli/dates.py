"""Decides whether a column of text holds dates or times, and in which order day, month and year stand."""

import calendar
import datetime
import re
import shlex
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from gabil._cli.cells import Cells, is_usual_marker
from gabil._cli.memory import DateOrder
from gabil._cli.readings import Readings, odd_cell
from gabil._input.columns import Column
from gabil._input.numbers import parse_number
from gabil._input.values import parse_time

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")

Moment = datetime.date | datetime.time

# The command never sets a locale, so these are the English names.
_MONTHS = {
    name.lower(): number for names in (calendar.month_name, calendar.month_abbr) for number, name in enumerate(names)
} | {"sept": 9}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?:^|,? +|(?<=\d)T)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
# A short year needs slashes or two digits in each part, so that the version 1.2.10 is no date.
_DIGITS = re.compile(r"(\d{4})([-/.])\d\d?\2\d\d?|\d\d?([-/.]) ?\d\d?\3 ?\d{4}|\d\d?/\d\d?/\d\d|\d\d([-.])\d\d\4\d\d")
_DAY_MONTH_YEAR = re.compile(r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<m>[a-z]{3,9})[.,]?[-/ ]?(?P<y>\d{4}|\d\d)")
_MONTH_DAY_YEAR = re.compile(r"(?P<m>[a-z]{3,9})\.?[-/ ](?P<d>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?P<y>\d{4}|\d\d)")
_YEAR_MONTH_DAY = re.compile(r"(?P<y>\d{4})[-/ ](?P<m>[a-z]{3,9})[-/ ](?P<d>\d\d?)")
_SPREADSHEET_EPOCH = datetime.datetime(1899, 12, 30)
_USUAL_SERIALS = (36_526, 49_310)  # the years 2000 to 2034


def _make_date(year: str, month: int, day: str) -> datetime.date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as in POSIX
    try:
        return datetime.date(century + int(year), month, int(day))
    except ValueError:
        return None


@lru_cache(2**16)
def _parse_day(text: str, order: DateOrder) -> datetime.date | None:
    if match := _DIGITS.fullmatch(text):
        parts = dict(zip("ymd" if match[1] else order, re.findall(r"\d+", text), strict=True))
        return _make_date(parts["y"], int(parts["m"]), parts["d"])
    text = _WEEKDAY.sub("", text).lower()
    for pattern in (_DAY_MONTH_YEAR, _MONTH_DAY_YEAR, _YEAR_MONTH_DAY):
        if match := pattern.fullmatch(text):
            return _make_date(match["y"], _MONTHS.get(match["m"], 0), match["d"])
    return None


def _iso_clock(hours: str, rest: str, half: str | None, zone: str | None) -> str:
    hour = int(hours)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half.upper() == "PM" else 0)
    return f"{hour:02}{rest.replace(',', '.')}{'Z' if zone and zone.isalpha() else zone or ''}"


def parse_moment(text: str, order: DateOrder) -> Moment | None:
    """The date, time of day or both that the text spells, or None."""
    if (moment := parse_time(text)) is not None or len(text) > 60:
        return moment
    clock = _CLOCK.search(text)
    if clock is None:
        return _parse_day(text, order)
    if not clock.start():
        return parse_time(_iso_clock(*clock.groups()))
    day = _parse_day(text[: clock.start()], order)
    return day and parse_time(f"{day}T{_iso_clock(*clock.groups())}")


def _parse_serial(text: str) -> Moment | None:
    """A spreadsheet's count of days, or eight digits such as 20230301."""
    number = parse_number(text.replace(",", "."))
    with suppress(ValueError):
        if number is not None and len(text) == 8 and text.isdigit():
            return datetime.date.fromisoformat(text)
    if number is None or not 61 <= number < 2_958_466:  # from March 1900, when spreadsheets' days become true
        return None
    return parse_time((_SPREADSHEET_EPOCH + datetime.timedelta(seconds=round(number * 86_400))).isoformat())


def holds_dates(cells: Cells) -> bool:
    texts = [text for text in cells.sample() if not is_usual_marker(text)]
    others = [text for text in texts if all(parse_moment(text, order) is None for order in ORDERS)]
    # Durations such as 12:30 and 45:10 are no times of day, although some of them could be.
    are_durations = any(re.fullmatch(r"\d+(:\d\d)+", text) for text in others)
    may_be_ratios = len(texts) <= 20 and all(re.fullmatch(r"\d:\d\d", text) for text in texts)
    return bool(texts) and 10 * len(others) <= len(texts) and not are_durations and not may_be_ratios


def read_dates(cells: Cells, orders: Sequence[DateOrder], takes_serials: bool, could_be_text: bool) -> Readings:
    """Raises unless one of the `orders` fits every cell."""
    markers = [text for text in cells.texts if is_usual_marker(text)]
    plain = {text: parse_time(text) for text in cells.texts if text not in markers}
    if takes_serials:
        plain = {text: _parse_serial(text) if moment is None else moment for text, moment in plain.items()}
    others = [text for text, moment in plain.items() if moment is None]
    fitting, misfits = {}, []
    for order in orders:
        moments = {}
        for text in others:
            moments[text] = parse_moment(text, order)
            if moments[text] is None:
                misfits.append((len(moments), text))
                break
        else:
            fitting[order] = plain | moments
    if not fitting:
        odd, fix = max(misfits)[1], ""  # under the order that got furthest
        if any(parse_moment(odd, order) is not None for order in ORDERS):
            fix = "write day and month in one order throughout" if len(orders) > 1 else f"its order is not {orders[0]}"
        elif _parse_serial(odd) is not None:
            fix = f"pass --date {shlex.quote(cells.name)} if that is a spreadsheet's number for a date"
        raise odd_cell(cells, odd, "holds dates", fix, could_be_text)
    return Readings(cells, fitting, markers)


def warn_about_serials(name: str, column: Column) -> None:
    """A spreadsheet saves a date that has lost its format as a count of days."""
    if not isinstance(column, np.ndarray) or column.dtype == object:
        return
    first, last = _USUAL_SERIALS
    if first <= np.fmin.reduce(column) and np.fmax.reduce(column) <= last and len(np.unique(column)) > 20:
        fix = f"pass --date {shlex.quote(name)} if they are a spreadsheet's dates"
        warnings.warn(f"column {name!r} is read as numbers, all between {first:,} and {last:,}; {fix}", stacklevel=1)


def order_is_in_doubt(readings: Readings, doubtful: str) -> ValueError:
    cells = readings.cells
    choices = " or ".join(f"--date-order {order} for {values[doubtful]}" for order, values in readings.values.items())
    return ValueError(
        f"column {cells.name!r} has {doubtful!r} in {cells.locate(doubtful)}, and no date tells the order of day and "
        f"month; pass {choices}, or --nominal {shlex.quote(cells.name)} if it is no date"
    )
