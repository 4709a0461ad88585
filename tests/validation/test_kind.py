import numpy as np
import pandas as pd
import pytest

from toeboard_validation.kind import is_log
from toeboard_validation.loading import load

RNG = np.random.default_rng(0)
FACTS = {"a": RNG.choice(["fall", "cut", "burn"], 120), "b": RNG.choice(["yes", "no"], 120)}
RATINGS = {f"q{number}": RNG.integers(1, 6, 120) for number in range(5)}


def dates(days):
    return (pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(120) * days // 120, "D")).astype(
        str
    )


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"päivä": dates(28)}, True),
        ({"Timestamp": dates(400)}, True),
        ({"Timestamp": dates(20)}, False),
        ({"Date": dates(2)}, False),
        ({"Date of birth": dates(9000)}, False),
        ({"Incident date": dates(400), **RATINGS}, False),
        ({"Incident type": FACTS["a"][::-1], "Root cause": np.roll(FACTS["a"], 1)}, True),
        ({}, False),
    ],
)
def test_a_log_has_events_over_time_and_no_battery(columns, expected):
    assert is_log(load(pd.DataFrame(FACTS | columns)).for_analysis()) is expected
