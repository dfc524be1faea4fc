"""The table of attached files."""

from base64 import b64decode, b64encode
from collections.abc import Sequence

from yourcall.card import File
from yourcall.model.attachments import Upload
from yourcall.store.database import Database, Statement


class Attachments:
    """Stores the bytes of each ask's attachments, in the order of `Request.attachments`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def file(self, ask_id: str, position: int) -> File | None:
        """Return one attachment, counting from 0, or None if there is no such one."""
        sql = "SELECT name, content, media_type FROM attachments WHERE ask_id = ? AND position = ?"
        for name, content, media_type in await self._database.read(sql, ask_id, position):
            return File(name, b64decode(content), media_type)
        return None

    @staticmethod
    def insert(ask_id: str, uploads: Sequence[Upload]) -> list[Statement]:
        """Add a new ask's attachments. They are pruned with it."""
        return [
            Statement(
                "INSERT INTO attachments VALUES (?, ?, ?, ?, ?)",
                (ask_id, position, upload.name, upload.media_type, b64encode(upload.content).decode()),
            )
            for position, upload in enumerate(uploads)
        ]
