"""A column of supervisors' names, in the commands that break results down."""

import numpy as np
import pytest

import toeboard
from benchmarks.accuracy.messy import clustered

NAMES = ["James Walker", "Maria Lopez", "Ahmed Khan", "Wei Chen", "Sean Murphy", "Olga Novak"]


def crews(seed, are_alike):
    rng = np.random.default_rng(seed)
    frame = clustered("Supervisor", NAMES.__getitem__, len(NAMES), rng).iloc[:, 9:]
    return frame if are_alike else frame.assign(Supervisor=rng.choice(NAMES, len(frame)))


@pytest.mark.parametrize("has_sites", [False, True])
def test_a_report_is_broken_down_by_names_without_showing_them(has_sites):
    frame = crews(0, are_alike=False)
    if has_sites:
        frame["Site"] = [f"Site {row % 5}" for row in range(len(frame))]
    result = toeboard.report(frame, target="hurt", by="supervisor")
    assert (result.findings.by.name, len(result.findings.by.labels)) == ("Supervisor", len(NAMES))
    assert result.findings.sites.name == ("Site" if has_sites else "Supervisor")
    page = result.page.read_text(encoding="utf-8")
    assert not any(name in page for name in NAMES)


def test_a_group_that_one_wave_shows_is_the_group_of_both():
    waves = []
    result = toeboard.compare(
        crews(0, False), crews(1, True), target="hurt", on_checked=waves.append
    )
    assert result.comparison.basis == "within sites"
    notes = " ".join([*waves[0].notes, *waves[1].notes])
    assert '"Supervisor" is the group' in notes
    assert "Set aside (names)" not in notes
    assert waves[0].report.doubts[0].columns == ["Supervisor"]
    assert not any(name in result.page.read_text(encoding="utf-8") for name in NAMES)
