"""Asks in the terminal that the agent runs in, or over its stdin and stderr."""

from yourcall.bots.console.bot import ConsoleBot

__all__ = ["ConsoleBot"]
