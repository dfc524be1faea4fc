"""Until when a platform may still count a connection that this installation made for a bot."""

from yourcall.store.database import Database, Statement


class Listeners:
    """The `listeners` table, by which a process tells its dead predecessor from another installation."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def lingers_until(self, bot: str) -> float:
        """Return the time that was last saved for the bot, or 0."""
        rows = await self._database.read("SELECT lingers_until FROM listeners WHERE bot = ?", bot)
        return rows[0][0] if rows else 0

    async def save(self, bot: str, lingers_until: float) -> None:
        """Replace the bot's time."""
        sql = """INSERT INTO listeners VALUES (?, ?)
            ON CONFLICT (bot) DO UPDATE SET lingers_until = excluded.lingers_until"""
        await self._database.write(Statement(sql, (bot, lingers_until)))
