import numpy as np
import pytest

from tunecourt.data.margins import comes_with_the_sale

BOUGHT = np.tile([1.0, 0, 0, 0], 250)
PLACE = np.arange(1000)


@pytest.mark.parametrize(
    ("margin", "late"),
    [
        (9 * BOUGHT, True),
        (np.where(BOUGHT, 9, np.nan), True),
        (9 * BOUGHT - (PLACE == 1), True),  # a refund
        (9 * BOUGHT * (PLACE < 60), True),  # few visitors spend
        (np.full(1000, 9.0), False),
        (np.zeros(1000), False),
        (9.0 * (PLACE < 8), False),  # as rare among buyers as among the rest
        (None, False),
    ],
)
def test_a_margin_is_late_if_only_buyers_have_one(margin, late):
    assert comes_with_the_sale(margin, BOUGHT) is late
