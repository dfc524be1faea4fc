"""Slack, over Socket Mode or a signed webhook."""

from yourcall.bots.slack.bot import SlackBot

__all__ = ["SlackBot"]
