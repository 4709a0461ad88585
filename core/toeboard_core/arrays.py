"""The array types that every package shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
"""A number for each row that says which level or cluster it has. -1 is none."""
Rows = NDArray[np.intp]
"""Positions in a table."""
Mask = NDArray[np.bool_]
Singles = NDArray[np.float32]
Texts = NDArray[np.object_]
"""Descriptions: a row per record and a column per text feature. A missing one is ""."""
