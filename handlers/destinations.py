"""Where the MCP server and the hook ask. Their stdin and stdout belong to a program, not a person."""

from yourcall.errors import BadInput
from yourcall.model.chat import scheme_of
from yourcall.settings import Settings


def destinations(settings: Settings) -> list[str] | None:
    """Return the configured destinations but the console, or None to let the server choose.

    Raises BadInput if there is neither a destination nor a server.
    """
    to = [name for name in settings.to or () if scheme_of(name) != "console"]
    if not to and not settings.url:
        raise BadInput(
            "there is no chat to ask in, and no terminal here. Run `yourcall setup`, "
            "or set YOURCALL_TO to a destination such as slack:U123 or telegram:42"
        )
    return to or None
