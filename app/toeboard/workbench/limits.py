"""What a user may ask of the workbench."""

MAX_FILE_BYTES = 200_000_000
MAX_FILES = 100
"""In one project."""
MAX_JSON_BYTES = 2_000_000
MAX_RUNNING_JOBS = 2
MAX_UNFINISHED_JOBS = 20
MAX_CALLS = 4
"""Processes that read a file or the registry while the page waits."""
MAX_FORMS = 3
"""Prediction forms being served. Opening another closes the one unused for longest."""
