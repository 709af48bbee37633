import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.report.samples import HOSTILE, QUESTIONS
from tunecourt.report.pages import run_pages

WIDTHS = {"phone": 340, "tablet": 700, "laptop": 920, "paper": 680}  # A4 less its margins; Letter is wider
MEASURE = """
onload = () => { document.body.textContent = JSON.stringify(Object.fromEntries(
  [...document.querySelectorAll("iframe")].map(({name, contentWindow: view, contentDocument: page}) => {
    const all = selector => [...page.querySelectorAll(selector)];
    const hidden = () => all("table").filter(table => !table.checkVisibility()).length, folded = hidden();
    all("details").forEach(fold => { fold.open = true });
    const edge = page.body.getBoundingClientRect().right;
    return [name, {
      folded, hidden: hidden(), text: page.body.textContent, title: page.title,
      sections: all("h2").map(heading => heading.textContent),
      tags: [...new Set(all("*").map(element => element.localName))],
      attributes: [...new Set(all("*").flatMap(element => element.getAttributeNames()))],
      links: all("[href]").map(link => page.querySelector(`section${link.getAttribute("href")} > h2`).textContent),
      fetched: view.performance.getEntriesByType("resource").length,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      outside: all("body *").filter(e => e.getBoundingClientRect().right > edge + 1).map(e => e.localName),
    }];
  }))) }
"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    folder = tmp_path_factory.mktemp("browser")
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-quic"]
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [
        f"--user-data-dir={folder / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]

    def open_page(page, flag):
        (file := folder / "page.html").write_text(page, encoding="utf-8")
        return subprocess.run([browser, *flags, flag, file.as_uri()], capture_output=True, text=True, timeout=90).stdout

    return open_page


@pytest.fixture(scope="module")
def page(crowded):
    return run_pages(crowded)["report.html"]


@pytest.fixture(scope="module")
def seen(chromium, page):
    """The report runs no script, so a page around it takes the measurements, at each width."""
    printed = page.replace("@media screen", "@media speech").replace("@media print", "@media screen")
    frames = "".join(
        f'<iframe name="{name}" width="{width}" srcdoc="{html.escape(printed if name == "paper" else page)}"></iframe>'
        for name, width in WIDTHS.items()
    )
    dom = chromium(f'<!doctype html><meta charset="utf-8"><script>{MEASURE}</script><body>{frames}', "--dump-dom")
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_the_questions_come_in_order_and_each_answer_links_to_its_section(seen):
    assert seen["laptop"]["sections"] == QUESTIONS
    assert seen["laptop"]["links"] == QUESTIONS[1:]


def test_hostile_text_stays_text_and_nothing_is_fetched(seen, page):
    found = seen["laptop"]
    assert HOSTILE in found["title"]
    assert found["text"].count(HOSTILE) > 10
    assert not {"script", "img", "link", "iframe", "object", "embed", "image", "use"} & set(found["tags"])
    assert not [name for name in found["attributes"] if name.startswith(("on", "src"))]
    assert found["fetched"] == 0
    assert not re.search(r"url\(|@import", page)


@pytest.mark.parametrize("medium", WIDTHS)
def test_nothing_sticks_out_sideways(seen, medium):
    assert (seen[medium]["overflow"], seen[medium]["outside"]) == (0, [])


def test_long_tables_fold_on_a_screen_and_not_on_paper(seen):
    assert seen["laptop"]["folded"] >= 3
    assert (seen["laptop"]["hidden"], seen["phone"]["hidden"], seen["paper"]["folded"]) == (0, 0, 0)


def test_it_prints_to_pdf(chromium, page, tmp_path):
    chromium(page, f"--print-to-pdf={tmp_path / 'report.pdf'}")
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) > 5
