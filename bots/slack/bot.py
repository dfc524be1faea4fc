"""The Slack bot that receives its own updates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from yourcall.bot import Bot
from yourcall.bots.slack.base import BaseSlackBot
from yourcall.bots.slack.config import SCHEME, SlackConfig
from yourcall.settings import Settings

if TYPE_CHECKING:
    from aiohttp.web import RouteDef

    from yourcall.bots.slack.attached import Host
    from yourcall.bots.slack.connection import Socket


class SlackBot(BaseSlackBot):
    """Shows questions in Slack, and receives answers over Socket Mode or through a signed webhook."""

    _socket: "Socket | None" = None

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        if not settings.variables.keys() & {"slack_bot_token", "slack_app_token", "slack_signing_secret"}:
            return None
        return cls(settings.section(SCHEME, SlackConfig))

    @staticmethod
    def attach(app: "Host") -> Bot:
        """Return a bot that works inside your own Bolt app, with its token and its connection.

        Over Socket Mode, pass the app's handler in place of the app: only that knows if the socket is open.
        """
        from yourcall.bots.slack.attached import AttachedSlackBot

        return AttachedSlackBot(app)

    async def listen(self) -> None:
        from yourcall.bots.slack.connection import Socket

        if self.config.app_token:
            # The lambda puts off loading Bolt until it is needed.
            self._socket = Socket(self, self.api, lambda envelope: self.inbound.handle_envelope(envelope))
            await self._socket.run()
        else:
            await super().listen()

    async def confirm_hearing(self) -> bool:
        if not self._socket:
            return True  # Slack gives no sign of a broken webhook
        return self._socket.latest is not None and await self._socket.latest.answers_ping()

    @property
    def needs_server(self) -> bool:
        return self.config.app_token is None

    def routes(self) -> Sequence["RouteDef"]:
        from yourcall.bots.slack.webhook import route

        secret = self.config.signing_secret
        return [route(secret, lambda request: self.inbound.handle(request))] if secret else ()
