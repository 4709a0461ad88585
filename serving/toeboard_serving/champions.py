"""The models being served, kept in step with the listing."""

import asyncio
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from toeboard_core.errors import ModelError
from toeboard_core.inference.explanation import Explainer
from toeboard_core.inference.predictor import Predictor
from toeboard_serving import limits
from toeboard_serving.cards import model_summary
from toeboard_serving.listing import ListedModel, read_listing
from toeboard_serving.messages import Refusal

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 5


@dataclass(frozen=True)
class Champion:
    listed: ListedModel
    predictor: Predictor
    explainer: Explainer
    summary: Mapping[str, object]
    """What every reply says about the model."""

    @classmethod
    def open(cls, listed: ListedModel, base: Path) -> Self:
        predictor = Predictor.open(base / listed.folder)
        summary = model_summary(listed, predictor.model).model_dump()
        return cls(listed, predictor, Explainer(predictor), summary)

    @property
    def has_encoder(self) -> bool:
        return bool(self.predictor.text and self.predictor.text.encoder)

    def most_rows(self, explain: bool = False) -> int:
        if explain:
            is_text = self.predictor.text is not None
            return limits.MAX_EXPLAINED_DESCRIPTIONS if is_text else limits.MAX_EXPLAINED_ROWS
        return limits.MAX_ENCODED_ROWS if self.has_encoder else limits.MAX_ROWS


class Champions:
    """`served` is replaced whole, never changed, so a request keeps the version it began with."""

    def __init__(self, listing: Path) -> None:
        self._listing = listing
        self.served: Mapping[str, Champion] = {}
        self.refused: Mapping[ListedModel, float] = {}
        """The damaged versions, and when each is next tried."""

    def choose(self, name: str | None) -> Champion:
        served = self.served
        if name is None and len(served) == 1:
            return next(iter(served.values()))
        if name is not None and name in served:
            return served[name]
        if not served:
            raise Refusal(503, "No model is being served. Train or promote one.")
        names = ", ".join(served)
        if name is None:
            raise Refusal(422, f'Several models are served. Set "model" to one of: {names}.')
        raise Refusal(404, f"No model of that name is served. Use one of: {names}.")

    def refresh(self) -> None:
        served, refused = {}, {}
        for listed in read_listing(self._listing):
            champion = self.served.get(listed.name)
            if time.monotonic() < self.refused.get(listed, 0):
                refused[listed] = self.refused[listed]
            elif champion is None or champion.listed != listed:
                try:
                    champion = Champion.open(listed, self._listing.parent)
                    logger.info("Serving %s version %d.", listed.name, listed.version)
                except ModelError as error:
                    refused[listed] = time.monotonic() + _RETRY_SECONDS
                    if listed not in self.refused:
                        logger.error(
                            "Refused %s version %d. %s", listed.name, listed.version, error
                        )
            if champion is not None:
                served[listed.name] = champion
        self.served, self.refused = served, refused

    async def follow(self) -> None:
        """Runs until cancelled. Models are opened in a thread, so requests go on meanwhile."""
        readable = True
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                await asyncio.to_thread(self.refresh)
                readable = True
            except (OSError, ValueError):
                if readable:
                    logger.error("Cannot read %s; the models stay as they are.", self._listing)
                readable = False
