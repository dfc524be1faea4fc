"""Questions in DingTalk: an internal app's robot, over Stream, with no card template."""

from yourcall.bots.dingtalk.bot import DingTalkBot
from yourcall.bots.dingtalk.config import DingTalkConfig

__all__ = ["DingTalkBot", "DingTalkConfig"]
