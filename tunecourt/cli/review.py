"""`tunecourt review`."""

from typing import Any

import tunecourt
from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.options import AsJson, Source, print_result


@with_terms
def review(source: Source, as_json: AsJson = False, **terms: Any) -> None:
    """Review leakage, space and budget. Spends no trial."""
    record = tunecourt.review(source, **given(terms))
    print_result(as_json, record.projection(), lambda terminal: terminal.review_summary(record))
