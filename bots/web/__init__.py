"""The web inbox, which `yourcall serve` serves."""

from yourcall.bots.web.bot import WebBot

__all__ = ["WebBot"]
