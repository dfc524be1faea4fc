"""E-mail addresses and links. Only their form is checked; nothing is looked up."""

import re
from urllib.parse import urlsplit

from yourcall.model.values.base import bad, to_half_width

_MAX_EMAIL_CHARS = 254
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_LABEL = r"[^\W_]+(?:-+[^\W_]+)*"
_EMAIL = rf"(?i:mailto:)?({_ATOM}(?:\.{_ATOM})*)@((?:{_LABEL}\.)+(?!\d+\.?$){_LABEL})\.?"
# In example.com:8080 and localhost:8080, what looks like a scheme is a host.
_URI = r"([A-Za-z][A-Za-z0-9+.-]+):(?!\d{1,5}(?:/|$))([^\s<>\"]+)"
_NEED_A_HOST = ("http", "https", "ftp", "ws", "wss")


def read_email(text: str) -> str:
    """Return the address with its domain in lower case, or raise BadReply."""
    text = to_half_width(text)
    if named := re.fullmatch(r"[^<>@]*<([^<>]*)>", text):  # Ada Lovelace <ada@example.com>
        text = named[1]
    found = re.fullmatch(_EMAIL, text) if len(text) <= _MAX_EMAIL_CHARS else None
    if not found:
        raise bad("not_email")
    return f"{found[1]}@{found[2].lower()}"


def read_uri(text: str) -> str:
    """Return the link with its scheme in lower case, or raise BadReply."""
    if text.startswith("<") and text.endswith(">"):
        text = text[1:-1]
    # Full-width characters in a path are meant, unless the whole link was typed that way.
    found = re.fullmatch(_URI, text) or re.fullmatch(_URI, to_half_width(text))
    if not found or not found[0].isprintable():
        raise bad("not_uri")
    scheme = found[1].lower()  # phones capitalise the first letter
    uri = f"{scheme}:{found[2]}"
    if scheme in _NEED_A_HOST and not _has_host(uri):
        raise bad("not_uri")
    return uri


def _has_host(uri: str) -> bool:
    try:
        parts = urlsplit(uri)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
