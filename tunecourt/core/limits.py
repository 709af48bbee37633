"""The largest inputs that are accepted. Each is far above real use, and stops a mistake before it costs hours."""

from tunecourt.core.errors import InputError

MOST_COLUMNS = 20_000
MOST_LEVELS = 100_000
LONGEST_CELL = 1_000_000
MOST_PARAMETERS = 1_000
MOST_VALUES = 10_000
MOST_TRIALS = 100_000


def check_limit(subject: str, count: int, things: str, most: int, fix: str) -> None:
    if count > most:
        raise InputError(f"{subject} has {count:,} {things}, and the limit is {most:,}. {fix}")
