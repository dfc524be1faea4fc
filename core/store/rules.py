"""The index of standing approvals."""

from yourcall.model.standing_approvals import rules_of
from yourcall.model.state import Ask
from yourcall.store.database import Database, Statement


class Rules:
    """The `rules` table, which has a row for each rule that has not been revoked."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def with_key(self, owner: str, key: str, now: float) -> list[str]:
        """Return the ids of the asks on which a rule in force was given for this key, newest first."""
        sql = "SELECT ask_id FROM rules WHERE owner = ? AND key = ? AND until > ? ORDER BY ask_id DESC"
        return [row[0] for row in await self._database.read(sql, owner, key, now)]

    async def uses(self, owner: str | None, now: float) -> dict[tuple[str, str], int]:
        """Return how often each rule in force was used, by its ask and key. No `owner` means any."""
        sql = """SELECT ask_id, key, uses FROM rules
            WHERE until > ? AND owner = coalesce(?, owner) ORDER BY ask_id"""
        return {(ask_id, key): uses for ask_id, key, uses in await self._database.read(sql, now, owner)}

    async def open_offers(self, owner: str) -> list[str]:
        """Return the ids of the owner's open asks that may offer a standing approval."""
        sql = """SELECT id FROM asks JOIN requests ON ask_id = id
            WHERE owner = ? AND status = 'pending' AND request LIKE ? ORDER BY id"""
        return [row[0] for row in await self._database.read(sql, owner, '%"remember":%')]

    @staticmethod
    def sync(ask: Ask) -> list[Statement]:
        """Store the rules that a settled ask gave, or count those that it used.

        The write fails if one that it used has been revoked meanwhile.
        """
        if ask.state.revoked:
            return [Statement("DELETE FROM rules WHERE ask_id = ?", (ask.id,))]
        add = "INSERT INTO rules VALUES (?, ?, ?, ?, 0) ON CONFLICT DO NOTHING"
        statements = [Statement(add, (ask.id, rule.key, rule.owner, rule.until)) for rule in rules_of(ask)]
        use = "UPDATE rules SET uses = uses + 1 WHERE ask_id = ? AND key = ?"
        for question in ask.request.questions:
            if question.remember and (answer := ask.state.answers.get(question.id)) and answer.rule:
                statements.append(Statement(use, (answer.rule, question.remember.key), guard=True))
        return statements
