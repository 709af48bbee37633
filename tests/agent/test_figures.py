import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunecourt.agent.figures import Figures

FIGURES = Figures.of({"score": 0.8241, "rows": 1409, "gain": "-0.031 (up to 12%)", "PAY_0": "lift@10%", "label": "4"})


@pytest.mark.parametrize(
    "sentence",
    [
        "AUC is 0.8241.",
        "AUC is 0.82, or .824, or 82%, or 82.4 percent.",
        "El AUC es 0,82 en 1.409 filas.",
        "Region 4 lost 0.031 on 1,409 rows, up to 12%.",
        "It rests on PAY_0, by lift@10%.",
        "No figure at all, and one column or two.",
    ],
)
def test_the_record_s_figures_pass_in_their_usual_spellings(sentence):
    assert FIGURES.vouch_for(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "AUC is 0.83.",
        "AUC is 0.8.",
        "AUC is 0.82415.",
        "AUC is 82.",
        "AUC is 0.12.",
        "AUC is 4.0.",
        "AUC=0.97 and so on.",
        "AUC0.97",
        "It gains 4%.",
        "It is 3x better.",
        "It earns $4M.",
        "It rests on PAY_7.",
        "It is right ninety percent of the time.",
        "AUC is \N{FULLWIDTH DIGIT NINE}\N{FULLWIDTH DIGIT SEVEN}%.",
        "It finds \N{VULGAR FRACTION THREE QUARTERS} of them.",
        "p = 4e-9.",
        "From 0.82-0.95.",
    ],
)
def test_any_other_figure_does_not(sentence):
    assert not FIGURES.vouch_for(sentence)


def test_only_the_sentence_at_fault_is_dropped():
    assert FIGURES.sift("AUC is 0.82. It will be 0.95! Check PAY_0.") == ("AUC is 0.82. Check PAY_0.", 1)


@given(st.text(st.sampled_from("0123456789.,e-% x"), max_size=40) | st.text(max_size=40))
def test_with_no_figure_on_record_no_digit_gets_through(text):
    assert not any(char.isdigit() for char in Figures.of({}).sift(text)[0])
