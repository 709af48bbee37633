from pathlib import Path

from tests.report.samples import HOSTILE, changed, many_groups, with_verdict
from tunecourt.report import terminal


def shown(capsys, parts):
    terminal.show(parts)
    return capsys.readouterr().out


def test_a_summary_fits_a_screen_and_names_the_benefit_the_claims_and_the_weak_groups(record, capsys):
    record = with_verdict(changed(record, importance={f"\x1b[2J{HOSTILE}": 1.0}), groups=many_groups())
    text = shown(capsys, terminal.run_summary(record, Path("run")))
    assert len(text.splitlines()) <= 30
    for phrase in ("by today's rule", "An order", "Served worst: shop S149", "[/red]"):
        assert phrase in text
    assert "\x1b" not in text


def test_the_audit_of_a_run_lists_every_finding(record, capsys):
    lines = [line.split()[:2] for line in shown(capsys, terminal.run_audit(record, Path("run"))).splitlines()]
    assert not [finding for finding in record.all_findings if [finding.status, finding.code] not in lines]
