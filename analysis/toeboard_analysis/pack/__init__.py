"""The publication pack: a page's content in a paper's order, with its methods and references."""

from toeboard_analysis.pack.assembly import publication_pack

__all__ = ["publication_pack"]
