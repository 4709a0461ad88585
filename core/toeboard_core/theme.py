"""The stylesheet that the reports, the prediction page and the workbench share."""

from pathlib import Path

THEME = Path(__file__).with_suffix(".css")
