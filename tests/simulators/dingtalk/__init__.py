"""DingTalk on loopback: the robot API, Stream, and people with the app open."""

from tests.simulators.dingtalk.service import DingTalkSimulator

__all__ = ["DingTalkSimulator"]
