import os
import re
import shutil
import subprocess

import pytest

from tests.tables import tune

NASTY = "<img src=x onerror=\"document.title='broken'\">$\\oops{$ [/red]"


@pytest.fixture
def run(customers, llm):
    llm.advise(suspicions=["noise", NASTY + "?"])
    frame = customers.rename(columns={"tenure": NASTY}).replace({"north": "</svg><script>1</script>"})
    frame.to_csv("table.csv", index=False)
    return tune("table.csv", time="date", groups="region", llm=NASTY, llm_url=llm.url)


def test_the_page_stands_alone_and_names_no_folder(run, tmp_path):
    page = (run.path / "report.html").read_text()
    assert not re.search(r"<(script|link|img|iframe)|(src|href)=\"(?!#)|url\((?!#)", page)
    assert str(tmp_path) not in page
    assert "Verdict: pass" in run._repr_html_()


def test_in_a_browser_the_verdict_leads_and_users_text_stays_text(run, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-quic"]
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    address = (run.path / "report.html").resolve().as_uri()
    dom = subprocess.run([browser, *flags, "--dump-dom", address], capture_output=True, text=True, timeout=90).stdout
    assert re.search(r"<strong>Verdict: pass", dom)
    assert "&lt;img src=x" in dom
    assert not re.search("<img|<script", dom)
