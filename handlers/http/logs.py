"""The server's log: JSON lines on stderr, or plain ones in a terminal, with every secret taken out."""

import json
import logging
import re
import sys
from datetime import UTC, datetime
from typing import Annotated, Literal

from aiohttp.http import HttpProcessingError
from pydantic import BeforeValidator

from yourcall.model.events import Transition
from yourcall.settings import Section, Settings
from yourcall.util.masking import mask
from yourcall.util.tasks import log
from yourcall.util.text import fold

_FIELDS = ("ask", "owner", "status", "by", "method", "route")
_SECRET_VARIABLE = re.compile("token|secret|key|password")
_MIN_SECRET_CHARS = 6
_SECRET_SHAPES = (
    r"yc[ap]_[\w-]{20,}",
    r"whsec_[\w+/=]+",
    r"(?<=/sign-in/)[^\s'\"{]+",
    r"(?i:(?<=bearer ))[^\s'\"]+",
    r"(?<=://)[^\s/@]+(?=@)",
    r"(?:(?<=ticket=)|(?<=token=)|(?<=password=))[^\s'\"&]+",
)


class LogConfig(Section):
    """The `YOURCALL_LOG_` variables."""

    level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(fold)] = "info"
    format: Annotated[Literal["json", "text"], BeforeValidator(fold)] | None = None


class Formatter(logging.Formatter):
    """Writes a record as JSON or text, without the secrets that libraries and tracebacks may quote."""

    def __init__(self, settings: Settings, *, as_json: bool) -> None:
        super().__init__()
        known = [
            re.escape(value)
            for name, value in sorted(settings.variables.items(), key=lambda item: -len(item[1]))
            if _SECRET_VARIABLE.search(name) and len(value) >= _MIN_SECRET_CHARS
        ]
        self._secrets = re.compile("|".join([*known, *_SECRET_SHAPES]))
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time, level = datetime.fromtimestamp(record.created, UTC), record.levelname.lower()
        message = self._clean(record.getMessage())
        fields = {name: value for name in _FIELDS if (value := getattr(record, name, None))}
        trace = self._trace(record)
        if self._as_json:
            line = {"time": time.isoformat(timespec="milliseconds"), "level": level, "logger": record.name}
            return json.dumps(line | {"message": message} | fields | ({"exception": trace} if trace else {}))
        words = [f"{time.astimezone():%X} {level:7}", message, *(f"{name}={fields[name]}" for name in fields)]
        return "\n".join(map(_printable, [" ".join(words), *trace.splitlines()]))

    def _trace(self, record: logging.LogRecord) -> str:
        if not record.exc_info:
            return ""
        if isinstance(error := record.exc_info[1], HttpProcessingError):
            return type(error).__name__  # its message quotes the malformed request
        return self._clean(self.formatException(record.exc_info))

    def _clean(self, text: str) -> str:
        return mask(self._secrets.sub("[secret]", text))


def configure(settings: Settings) -> None:
    """Send this process's log to stderr, at the configured level and in the configured format."""
    config = settings.section("log", LogConfig)
    handler = logging.StreamHandler()
    as_json = config.format == "json" if config.format else not sys.stderr.isatty()
    handler.setFormatter(Formatter(settings, as_json=as_json))
    # Below warnings, the platforms' SDKs log whole requests.
    level = logging.getLevelNamesMapping()[config.level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    # Python would otherwise print a record that it failed to write, with its secrets still in it.
    logging.raiseExceptions = False
    log.setLevel(level)


def on_change(transition: Transition) -> None:
    """Log each ask that this process settles. What was asked and answered stays in the store."""
    ask = transition.ask
    if transition.records and not ask.is_open:
        by = ask.state.settled_by and ask.state.settled_by.id
        log.info("settled", extra={"ask": ask.id, "owner": ask.owner, "status": ask.state.status, "by": by})


def _printable(line: str) -> str:
    return line if line.isprintable() else repr(line)[1:-1]
