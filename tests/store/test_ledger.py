import numpy as np
import pytest

from tunecourt.core.errors import InputError
from tunecourt.data.fingerprint import row_marks
from tunecourt.store.ledger import count_look


def look(frame, subject, target="churn"):
    return count_look(target, subject.encode(), row_marks(frame, np.arange(len(frame))))


def test_looks_are_counted_by_overlap_of_rows_and_a_repeat_is_free(customers):
    rows = customers[:500]
    assert [look(rows, "a"), look(rows, "b"), look(rows[::-1], "a")] == [1, 2, 1]
    assert look(customers[300:800], "c") == 3
    assert look(customers[1000:], "d") == 1
    assert look(rows, "a", target="spend") == 1


def test_adding_dropping_or_rescaling_a_column_does_not_make_rows_new(customers):
    tables = [customers, customers.assign(extra=1), customers.drop(columns="id"), customers.eval("spend = spend * 3")]
    assert [look(table, "a") for table in tables] == [1, 2, 3, 4]


def test_a_damaged_ledger_is_not_taken_for_an_empty_one(customers, tmp_path):
    look(customers, "a")
    (tmp_path / ".tunecourt" / "ledger.json").write_text("{")
    with pytest.raises(InputError, match="stays sealed"):
        look(customers, "b")
