"""Questions in Slack: Block Kit, over Socket Mode or a signed webhook."""

from yourcall.bots.slack.bot import SlackBot
from yourcall.bots.slack.config import SlackConfig

__all__ = ["SlackBot", "SlackConfig"]
