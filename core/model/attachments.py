"""Files that go with an ask. The ask holds only what describes them; their bytes are stored apart."""

import hashlib
from typing import Self

from pydantic import Field

from yourcall.model.questions import Model

MAX_ATTACHMENTS = 5
MAX_ATTACHED_BYTES = 10 * 1024 * 1024
TEXT = "text/plain"
IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
"""The pictures that are safe to show inline."""


class Attachment(Model):
    """What describes an attached file. Its name is safe to show, and its type is read from its bytes."""

    name: str
    size: int
    media_type: str
    sha256: str

    @property
    def is_image(self) -> bool:
        return self.media_type in IMAGES


class Upload(Attachment):
    """An attachment together with its bytes, on its way from the caller to the store."""

    content: bytes = Field(exclude=True, repr=False)

    @classmethod
    def of(cls, name: str, content: bytes, media_type: str) -> Self:
        """Describe these bytes."""
        digest = hashlib.sha256(content).hexdigest()
        return cls(name=name, size=len(content), media_type=media_type, sha256=digest, content=content)
