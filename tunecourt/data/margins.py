"""Whether a margin is known when a row is ranked, or comes with the sale."""

import numpy as np

LATE_MARGIN = "the margin, known only after a sale"
_EXCEPTIONS, _CONTRAST = 0.01, 10


def comes_with_the_sale(margin: np.ndarray | None, target: np.ndarray) -> bool:
    """Whether it is zero or empty for those who did not buy, but for a few such as refunds, and not so for buyers."""
    if margin is None or not (target > 0).any() or target.all():
        return False
    filled = np.nan_to_num(margin) != 0
    without_a_sale = filled[target == 0].mean()
    return bool(without_a_sale <= _EXCEPTIONS and filled[target > 0].mean() > _CONTRAST * without_a_sale)
