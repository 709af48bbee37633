import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.report.samples import HOSTILE, QUESTIONS, code, headings, prose, tables, tokens, words
from tunecourt.core.text import printable
from tunecourt.report.document import Bullets, Code, Document, Gauge, Paragraph, Section, Table
from tunecourt.report.markdown import markdown
from tunecourt.report.pages import run_pages

PIECES = [*"\\`*_[]()<>|~#&!:./@$-+= \n\t1aé;", "http://", "www.", "a@b.cd", "---", "1. ", "1)", "&lt;", "```"]
HARMLESS = {"text", "strong_open", "strong_close", "code_inline"}


def inline_kinds(page):
    return {child.type for token in tokens(page) for child in token.children or ()}


def test_the_report_asks_the_questions_in_order_and_holds_no_markup_of_others(crowded):
    page = run_pages(crowded)["report.md"]
    assert headings(page) == QUESTIONS
    assert inline_kinds(page) <= HARMLESS
    assert not {"html_block", "code_block", "ordered_list_open"} & {token.type for token in tokens(page)}
    assert prose(page).count(HOSTILE) > 10


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
@example(HOSTILE)
@example("1.")
@example("- -")
def test_any_text_comes_back_as_it_went_in(text):
    blocks = [Paragraph(text), Bullets([text]), Table((text, "b"), [(text, "d")])]
    page, plain = markdown(Document(text, [Section(text, blocks, answer=text)])), printable(text).strip()
    assert [words(token) for token in tokens(page) if token.type == "inline"] == [*[plain] * 6, "b", plain, "d"]
    assert inline_kinds(page) <= HARMLESS


@pytest.mark.parametrize("address", ["https://a.test/b", "www.a.test", "WWW.A.TEST", "a.com", "me@a.test", "//a.test"])
def test_no_address_is_left_bare_for_a_renderer_to_link(address):
    page = markdown(Document("", [Paragraph(f"See {address} now")]))
    assert address not in re.sub("`.*?`", "", page)
    assert f"See {address} now" in prose(page)


def test_code_cannot_close_its_own_fence():
    assert code(markdown(Document("", [Code("```\n<b>")]))) == ["```\n<b>\n"]


def test_a_drawn_column_is_dropped():
    table = Table(("a", "", "c"), [("1", Gauge(1), "2"), ("3", "", "4")])
    assert tables(markdown(Document("", [table]))) == [[["a", "c"], ["1", "2"], ["3", "4"]]]


def test_tables_carry_the_figures_of_the_charts(crowded):
    page, verdict = run_pages(crowded)["report.md"], crowded.verdict
    by_heading = {header[0]: rows for header, *rows in reversed(tables(page))}
    assert [row[1] for row in by_heading["Predicted"]] == [f"{band.observed}" for band in verdict.calibration.curve]
    tenths = [float(row[1]) for row in by_heading["Tenth of the ranking"]]
    assert tenths == pytest.approx(verdict.deciles["champion"], abs=1e-4)
    assert [row[1].split()[0] for row in by_heading["Trial"]] == [trial.state for trial in crowded.trials]
    assert by_heading["Parameter"][1][2] == "0.001: 0.7 ± 0.04; 0.01: 0.8 ± 0.04; 0.1: 0.75 ± 0.04"
