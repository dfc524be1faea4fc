"""The Telegram Bot API on loopback, as strict as the real one."""

from tests.simulators.telegram.chats import Quirks
from tests.simulators.telegram.simulator import TelegramSimulator

__all__ = ["Quirks", "TelegramSimulator"]
