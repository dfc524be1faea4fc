"""The HTTP endpoint that Slack posts interactions and events to."""

from typing import TYPE_CHECKING

from aiohttp import web
from pydantic import SecretStr
from slack_bolt.adapter.aiohttp import to_aiohttp_response
from slack_bolt.async_app import AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier
from yarl import URL

from yourcall.bots.slack.config import WEBHOOK_PATH

if TYPE_CHECKING:
    from yourcall.bots.slack.bot import SlackBot


def route(bot: "SlackBot", secret: SecretStr) -> web.RouteDef:
    verifier = SignatureVerifier(secret.get_secret_value())

    async def receive(request: web.Request) -> web.Response:
        body = await request.read()
        # Slack checks the certificate with an unsigned form. An event is JSON, and may quote anything.
        if request.content_type != "application/json" and b"ssl_check=1" in body.split(b"&"):
            return web.Response()
        if not verifier.is_valid_request(body, request.headers):
            problem = "bad or stale signature: check YOURCALL_SLACK_SIGNING_SECRET and this machine's clock"
            return web.Response(status=401, text=problem)
        try:
            parsed = AsyncBoltRequest(
                body=_payload(body.decode()), headers={"content-type": "application/json"}
            )
        except (ValueError, TypeError, AttributeError, KeyError):
            return web.Response(status=400, text="the body is not a Slack payload")
        return await to_aiohttp_response(await bot.inbound.take(parsed))

    return web.post(WEBHOOK_PATH, receive)


def _payload(body: str) -> str:
    """An interaction's JSON comes in a form, which yarl decodes ten times as fast as Bolt would."""
    return (
        body if body.lstrip().startswith("{") else URL.build(query_string=body, encoded=True).query["payload"]
    )
