"""Questions in Telegram: inline keyboards, by long polling or a webhook."""

from yourcall.bots.telegram.bot import TelegramBot

__all__ = ["TelegramBot"]
