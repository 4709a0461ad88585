"""The codebook, and the one parser that turns answers into numbers by it."""

from toeboard_core.codebook.column import Column
from toeboard_core.codebook.schema import Codebook, Scale, load_codebook, parse_codebook
from toeboard_core.codebook.variable import Variable

__all__ = ["Codebook", "Column", "Scale", "Variable", "load_codebook", "parse_codebook"]
