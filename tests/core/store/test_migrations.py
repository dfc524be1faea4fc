import asyncio
import shutil
from collections import Counter

import pytest

from tests.core.store.samples import add
from yourcall.errors import Unavailable
from yourcall.store.database import Statement
from yourcall.store.schema import MIGRATIONS, migrate
from yourcall.store.store import Store

NUMBERS = [int(file.name[:4]) for file in sorted(MIGRATIONS.glob("*.sql"))]
NEXT = len(NUMBERS) + 1


@pytest.fixture
def release(tmp_path):
    """The migrations of a later release, which has these scripts too."""

    def folder(*scripts):
        copy = shutil.copytree(MIGRATIONS, tmp_path / "migrations", dirs_exist_ok=True)
        for number, script in enumerate(scripts, NEXT):
            (copy / f"{number:04}_later.sql").write_text(script)
        return copy

    return folder


async def applied(store):
    return [row[0] for row in await store.database.read("SELECT number FROM migrations ORDER BY number")]


def test_no_two_migrations_share_a_number():
    """The loader would apply only one of them."""
    assert [number for number, files in Counter(NUMBERS).items() if files > 1] == []


async def test_processes_that_start_together_apply_each_migration_once(database, open_store):
    stores = await asyncio.gather(*(open_store(database) for _ in range(6)))
    assert await applied(stores[0]) == NUMBERS == list(range(1, NEXT))
    assert all(await asyncio.gather(*map(add, stores)))


async def test_an_upgrade_replays_only_what_is_new_and_keeps_the_asks(store, other, release):
    ask = await add(store)
    later = release(
        "CREATE TABLE notes (text TEXT) -- a comment; no more", "INSERT INTO notes VALUES ('once');"
    )
    await asyncio.gather(migrate(store.database, later), migrate(other.database, later))
    await migrate(store.database, later)
    assert await applied(store) == [*NUMBERS, NEXT, NEXT + 1]
    assert await store.database.read("SELECT text FROM notes") == [("once",)]
    assert await other.asks.get(ask.id) == ask


async def test_a_migration_that_fails_leaves_nothing_behind_not_even_its_lock(store, other, release):
    with pytest.raises(Unavailable, match="absent"):
        await migrate(store.database, release("CREATE TABLE notes (text TEXT); DROP TABLE absent"))
    assert not await store.database.has_table("notes")
    await migrate(other.database, release("CREATE TABLE notes (text TEXT)"))
    assert await applied(store) == [*NUMBERS, NEXT]


async def test_a_database_from_a_newer_release_is_refused_untouched(database, store):
    await store.write(Statement("INSERT INTO migrations VALUES (?)", [NEXT]), Statement("DROP TABLE links"))

    async def last_write():
        if "://" in database:
            return await store.database.read("SELECT session, serial FROM yourcall_receipts ORDER BY session")
        return await store.database.read("PRAGMA data_version")

    before = await last_write()
    with pytest.raises(Unavailable, match=r"newer release.*upgrade yourcall"):
        await Store(database).__aenter__()
    assert await last_write() == before
    assert not await store.database.has_table("links")
