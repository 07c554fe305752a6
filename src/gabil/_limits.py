"""The stated limits. Input past them is refused before any large allocation."""

MAX_FEATURES = 100_000
MAX_VALUES = 65_535
MAX_CLASSES = 4_096
MAX_RULES = 100_000
MAX_FILE_BYTES = 64 * 2**20


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"{count:,} {what} are more than the limit of {limit:,}")
