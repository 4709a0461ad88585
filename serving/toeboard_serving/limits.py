"""What callers may ask of the service."""

MAX_BODY_BYTES = 32 * 2**20
MAX_ROWS = 10_000
MAX_EXPLAINED_ROWS = 1_000
MAX_EXPLAINED_DESCRIPTIONS = 20
MAX_ENCODED_ROWS = 1_000
"""For a model with an encoder, which takes a hundredth of a second a row."""
MAX_FILE_CELLS = 500 * MAX_ROWS
MAX_UNPACKED_BYTES = 200_000_000
MAX_CONTAINERS = 500_000
"""JSON objects and arrays in a body: 32 MiB of `[],` would take a gigabyte to decode."""
MAX_HELD_BYTES = 4 * MAX_BODY_BYTES
"""The bodies of all the large requests that are arriving, waiting or being answered."""
BODY_SECONDS = 60
HEADER_SECONDS = 10
MAX_HEADER_BYTES = 64 * 2**10
MAX_CONNECTIONS = 4096
RESERVED_DESCRIPTORS = 128
"""Of the limit on open files, those kept for models, the registry and the page's files."""
MAX_LISTED_PROBLEMS = 20
MIN_TOKEN_LENGTH = 16
