import asyncio
import gc
import tracemalloc

import pytest

from yourcall import KeyConflict, QuestionHandler
from yourcall.engine.attachments import masked
from yourcall.model.attachments import MAX_ATTACHED_BYTES, TEXT, Upload
from yourcall.model.chat import Person
from yourcall.store.store import Store
from yourcall.testing import SILENCE, ScriptedBot

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
TOKEN = "ghp_" + "a1" * 18
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


def hidden(content):
    return masked([Upload.of("a.log", content, TEXT)])[0].content


async def test_ten_mebibytes_outlive_the_process_and_go_with_their_ask(either_database, clock):
    files = [{"name": "a.log", "text": f"token {TOKEN}\n"}, PNG.ljust(MAX_ATTACHED_BYTES - 100, b"\xfe")]
    async with QuestionHandler(bots=[ScriptedBot(SILENCE)], database=either_database, clock=clock) as human:
        ask_id = (await human.submit("Go?", attachments=files)).id
        await human.cancel(ask_id)
    async with Store(either_database) as store:
        log, image = [await store.attachments.file(ask_id, position) for position in (0, 1)]
        assert (log.content.decode(), image.content == files[1]) == ("token ghp_‹masked›\n", True)
        described = (await store.asks.get(ask_id)).request.attachments
        assert [one.size for one in described] == [len(log.content), len(image.content)]
        assert await store.asks.prune(clock.now() + 1) == 1
        assert await store.attachments.file(ask_id, 0) is None


async def test_a_key_covers_the_bytes(human):
    first = await human.submit("Go?", key="k", attachments=[PNG])
    assert (await human.submit("Go?", key="k", attachments=[PNG])).id == first.id
    with pytest.raises(KeyConflict):
        await human.submit("Go?", key="k", attachments=[PNG[:-1] + b"x"])


async def test_the_desk_gives_a_file_only_to_somebody_who_may_see_the_ask(start):
    human = await start(bots=[bot := ScriptedBot(SILENCE)])
    ask_id = (await human.submit("Go?", attachments=[PNG])).id
    owner, other = Person("scripted:person", "Owner"), Person("scripted:other", "Other")
    assert (await bot.desk.attachment(bot, owner, ask_id, 0)).content == PNG
    for person, position in [(other, 0), (owner, 1), (owner, -1), (owner, 10**30)]:
        assert await bot.desk.attachment(bot, person, ask_id, position) is None


@pytest.mark.parametrize("method", ["ask", "handle", "approve"])
async def test_no_bytes_are_held_during_the_wait(start, method):
    human = await start(bots=[bot := ScriptedBot(SILENCE)])
    tracemalloc.start()
    try:
        asking = asyncio.create_task(getattr(human, method)("Go?", attachments=[PNG * 20_000]))
        while not bot.asked:
            await asyncio.sleep(0.01)
        gc.collect()
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    asking.cancel()
    await asyncio.wait([asking])
    assert held < 2_000_000 < 5_000_000 < peak


@pytest.mark.parametrize(
    ("content", "secret"),
    [
        (f"\x1b[32m{TOKEN}\x1b[0m".encode(), TOKEN),
        ("日志\nDB_PASSWORD=hunter22\n".encode("gbk"), "hunter22"),
        (b"+ echo $DB_PASSWORD | base64\nDB_PASSWORD=hunter22\r\n", "hunter22"),
        (b'{"db": {"password": "hunter 22"}}', "hunter"),
        (("x\n" * 32_700 + "-----BEGIN PRIVATE KEY-----\n" + f"{KEY_LINE}\n" * 26).encode(), KEY_LINE),
    ],
    ids=["in colour", "in another encoding", "beside a command", "in JSON", "a key across two pieces"],
)
def test_secrets_are_visibly_masked(content, secret):
    assert secret.encode() not in hidden(content) and "‹masked›".encode() in hidden(content)


def test_text_without_secrets_keeps_every_byte():
    content = b"\xef\xbb\xbf\x1b[1mok\x1b[0m\r\n\tcaf\xe9\n" * 10_000
    assert hidden(content) == content
