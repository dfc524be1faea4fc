"""Questions in Telegram: inline keyboards, by long polling or a webhook."""

from yourcall.bots.telegram.bot import TelegramBot
from yourcall.bots.telegram.config import TelegramConfig

__all__ = ["TelegramBot", "TelegramConfig"]
