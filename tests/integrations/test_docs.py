import pytest

from tests.test_docs import blocks


def test_the_examples_run_as_written():
    names = {}
    for example in blocks("docs/integrations.md", "python"):
        exec(example, names)
    assert len(names["boosting"].cv_results_["params"]) == 24
    assert -names["boosting"].best_score_ < 3400
    assert -names["linear"].best_score_ < 3200
    assert names["study"].best_params == {"x": pytest.approx(2, abs=0.1), "shape": "bowl"}
