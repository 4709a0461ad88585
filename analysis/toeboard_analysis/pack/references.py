"""Cites the source of each method that a methods section names."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

from toeboard_analysis.page import Block, Bullets, Prose

_SENTENCE = re.compile(r"(.+?)(\.(?=\s|$)|$)")


def cite(blocks: Sequence[Block]) -> tuple[list[Block], list[str]]:
    """The blocks with a number after each method's first mention, and the numbered references."""
    uncited: dict[str, str] = tomllib.loads(
        (files(__package__) / "references.toml").read_text(encoding="utf-8")
    )
    cited: list[str] = []

    def numbered(sentence: re.Match[str]) -> str:
        mentions = {term: re.search(rf"\b{re.escape(term)}", sentence[1]) for term in uncited}
        found = sorted((match.start(), term) for term, match in mentions.items() if match)
        numbers = [str(len(cited) + place + 1) for place in range(len(found))]
        cited.extend(uncited.pop(term) for _, term in found)
        return sentence[1] + f" [{', '.join(numbers)}]" * bool(numbers) + sentence[2]

    def with_numbers(block: Block) -> Block:
        if isinstance(block, Prose):
            return replace(block, text=_SENTENCE.sub(numbered, block.text))
        if isinstance(block, Bullets):
            return Bullets([_SENTENCE.sub(numbered, line) for line in block.lines])
        return block

    described = [with_numbers(block) for block in blocks]
    return described, [f"[{number}] {each}" for number, each in enumerate(cited, start=1)]
