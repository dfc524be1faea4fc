"""Slack on loopback: the Web API, Socket Mode, signed webhooks, and people who use the app."""

from tests.simulators.slack.delivery import Unacknowledged
from tests.simulators.slack.service import SlackSimulator, Unverified

__all__ = ["SlackSimulator", "Unacknowledged", "Unverified"]
