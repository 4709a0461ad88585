import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from toeboard.demos.behaviours import demo
from toeboard_validation.dataset import Dataset


def test_it_has_the_shape_of_the_survey_and_says_it_is_simulated():
    frame, codebook = demo()
    assert frame.shape == (292, 55)
    assert len(codebook.targets) == 5
    assert codebook.simulated


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_every_seed_keeps_the_published_counts(seed):
    frame, _ = demo(seed)
    assert [(frame[f"SB{n}"] == "yes").sum() for n in range(1, 6)] == [114, 105, 76, 66, 90]
    assert frame["AffRes"].value_counts().tolist() == [119, 89, 84]
    assert pd.crosstab(frame["SSRP3"], frame["SB1"]).to_numpy().tolist() == [[165, 80], [13, 34]]


def test_a_seed_fixes_the_rows():
    assert demo(3)[0].equals(demo(3)[0])
    assert not demo(3)[0].equals(demo(4)[0])


def test_items_agree_more_within_a_scale_than_across_scales():
    frame, codebook = demo()
    scale_of = {item: name for name, scale in codebook.scales.items() for item in scale.items}
    correlations = Dataset.from_frame(frame, codebook).values[list(scale_of)].corr().to_numpy()
    scales = np.array(list(scale_of.values()))
    same = scales[:, None] == scales
    within = correlations[same & ~np.eye(len(scales), dtype=bool)].mean()
    assert within > 2 * correlations[~same].mean() > 0


def test_it_loads_no_plotting():
    code = "import sys, toeboard.demos.behaviours; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
