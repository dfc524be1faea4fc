"""Settings: the environment first, then one file. Never a `.env` that merely lies nearby."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self, TypeVar

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from yourcall.errors import BadInput
from yourcall.request import Language, Names
from yourcall.validation import refusing

PREFIX = "YOURCALL_"


def _http_url(url: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("must begin with http:// or https://")
    return url.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_http_url)]
"""An HTTP address without its last slash."""


class Section(BaseModel):
    """Base of a group of settings, such as a bot's. Values stay out of errors: they may be secrets."""

    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)


AnySection = TypeVar("AnySection", bound=Section)


def config_file() -> Path:
    """The user's own settings, as `yourcall setup` writes them."""
    return platformdirs.user_config_path("yourcall", appauthor=False) / "config.env"


def _default_database() -> str:
    return str(platformdirs.user_data_path("yourcall", appauthor=False) / "yourcall.db")


def _split(hosts: object) -> object:
    return hosts.lower().replace(",", " ").split() if isinstance(hosts, str) else hosts


class Settings(Section):
    database: str = Field(default_factory=_default_database, repr=False)
    to: Names | None = None
    allow: Names | None = None
    locale: Language = "en"
    url: BaseUrl | None = None
    public_url: BaseUrl | None = None
    api_token: SecretStr | None = None
    pacing: bool = True
    max_open_asks: Annotated[int, Field(ge=0)] = 2000  # for each token; 0 lifts the cap
    callback_hosts: Annotated[list[str], BeforeValidator(_split)] = Field(default_factory=list)
    callback_secret: SecretStr | None = None

    file: Path = Field(default_factory=config_file)
    variables: dict[str, str] = Field(default_factory=dict, repr=False)  # all, in lower case, unprefixed

    @classmethod
    def load(cls, env_file: str | Path | None = None, environ: Mapping[str, str] = os.environ) -> Self:
        file = Path(env_file) if env_file else config_file()
        stored = _read(file) if env_file or file.exists() else {}
        variables = _ours(stored) | _ours(environ)
        # An empty variable hides the file's value.
        variables = {name: value for name, value in variables.items() if value}
        with refusing(_variable):
            return cls.model_validate({**variables, "file": file, "variables": variables})

    def mentions(self, section: str) -> bool:
        return any(name.startswith(f"{section}_") for name in self.variables)

    def section(self, name: str, model: type[AnySection]) -> AnySection:
        """The variables that begin with YOURCALL_<NAME>_, as a model. Raises BadInput."""
        prefix = f"{name}_"
        own = {
            key.removeprefix(prefix): value for key, value in self.variables.items() if key.startswith(prefix)
        }
        with refusing(lambda field: _variable(prefix + field)):
            return model.model_validate(own)

    def save(self, changes: Mapping[str, str | None]) -> None:
        """Set YOURCALL_ variables in the file, or with None remove them. Only its owner can read it."""
        from dotenv import set_key, unset_key

        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.file.touch(mode=0o600)
        self.file.chmod(0o600)
        stored = _read(self.file)
        for name, value in changes.items():
            if value is not None:
                set_key(self.file, name, value)
            elif name in stored:
                unset_key(self.file, name)


def _variable(field: str) -> str:
    return PREFIX + field.upper().rstrip("_")


def _read(file: Path) -> Mapping[str, str | None]:
    from dotenv import dotenv_values

    try:
        with file.open(encoding="utf-8-sig") as stream:
            return dotenv_values(stream=stream, interpolate=False)
    except OSError as error:
        raise BadInput(f"cannot read the settings in {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"cannot read the settings in {file}: save it as UTF-8") from None


def _ours(variables: Mapping[str, str | None]) -> dict[str, str]:
    return {
        name[len(PREFIX) :].lower(): (value or "").strip()
        for name, value in variables.items()
        if name.upper().startswith(PREFIX)
    }
