import re

import pytest

from tests.tables import ROOT


def test_the_examples_run_as_written():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/integrations.md").read_text(), re.DOTALL):
        exec(example, names)
    assert len(names["boosting"].cv_results_["params"]) == 24
    assert -names["boosting"].best_score_ < 3400
    assert -names["linear"].best_score_ < 3200
    assert names["study"].best_params == {"x": pytest.approx(2, abs=0.1), "shape": "bowl"}
