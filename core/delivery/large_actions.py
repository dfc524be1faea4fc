"""Keeps the event loop free while a large action is masked, compared and laid out."""

import asyncio

from pydantic_core import to_json

from yourcall.model.state import Ask
from yourcall.views.cards import card_of

_LARGE_CHARS = 20_000  # which take up to about 20 ms


async def prepare_card(ask: Ask) -> None:
    """Build a large ask's card in a thread. The views remember its slow parts, so `card_of` is then quick."""
    if sum(len(to_json(one.action.args)) for one in ask.request.questions if one.action) > _LARGE_CHARS:
        await asyncio.to_thread(card_of, ask)
