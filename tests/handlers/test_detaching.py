"""A command exits as soon as it has its answer, and what it owes is done all the same."""

import asyncio
import os
import signal

import psutil
import pytest

from tests.bench import crowds
from tests.bench.stage import SLACK_SOCKET, TELEGRAM_POLLING, staged
from tests.processes import COMMAND, Server, running
from tests.simulators.base import Fault


@pytest.fixture
def ann(chat):
    return chat.person("Ann")


@pytest.mark.parametrize(
    ("transport", "command"), [(SLACK_SOCKET, crowds.cli), (TELEGRAM_POLLING, crowds.hook)]
)
async def test_commands_at_once_all_get_their_answers_and_leave_no_card_or_process(transport, command):
    async with staged(transport) as stage:
        await crowds.of_commands(stage, 4, command=command)
        assert stage.simulator.violations == []
        assert transport is not SLACK_SOCKET or stage.simulator.delivery.opened == 1


async def test_the_last_command_exits_before_its_card_can_be_closed_and_holds_no_pipe(
    configured, chat, ann, database
):
    chat.chaos = lambda method: Fault.SERVER_ERROR if method == "chat.update" else None
    reader, writer = os.pipe()
    process = await asyncio.create_subprocess_exec(
        *COMMAND, "approve", "Ship it?", stdin=-1, stdout=-1, stderr=-1, pass_fds=[writer]
    )
    os.close(writer)
    await ann.tap(card := await chat.card(), "Reject")
    assert ((await process.communicate())[0], process.returncode) == (b"reject\n", 1)
    with os.fdopen(reader, "rb") as extra:
        assert await asyncio.to_thread(extra.read) == b""
    assert card.buttons
    chat.chaos = None
    await chat.closed("Rejected")
    await crowds.until_none_left(database)


async def test_it_gives_up_on_a_chat_that_takes_nothing(configured, chat, ann, database):
    chat.chaos = lambda method: Fault.SERVER_ERROR if method == "chat.update" else None
    env = {"YOURCALL_TIMING_STUCK_S": "0.3", "YOURCALL_TIMING_FLUSH_S": "0.1"}
    async with running("approve", "Ship it?", env=env) as process:
        await ann.tap(await chat.card(), "Approve")
        assert (await process.finished()).code == 0
    await crowds.until_none_left(database)


@pytest.mark.parametrize("ending", ["time is up", "terminated"])
async def test_a_waiting_command_takes_over_without_polling(configured, chat, ann, database, ending):
    linger_s = "0" if ending == "time is up" else "600"
    async with running("approve", "First?", env={"YOURCALL_TIMING_LINGER_S": linger_s}) as first:
        card = await chat.card("First?")
        leading = crowds.processes_on(database)
        async with running("approve", "Second?", env={"YOURCALL_TIMING_POLL_S": "1000"}) as second:
            await chat.card("Second?")
            await ann.tap(card, "Approve")
            assert (await first.finished()).code == 0
            for process in leading if ending == "terminated" else ():
                if process.is_running():
                    process.terminate()
            await chat.until(lambda: chat.delivery.opened == 2)
            await ann.tap(await chat.card("Second?"), "Approve")
            assert (await second.finished()).code == 0
    await crowds.all_closed(chat)


async def test_a_killed_command_leaves_no_process(configured, chat, database):
    async with running("approve", "Ship it?") as process:
        await chat.card()
        process.signal(signal.SIGKILL)
        assert (await process.finished()).code == -signal.SIGKILL
    await crowds.until_none_left(database)


@pytest.mark.parametrize(("ending", "out"), [("Rejected", "reject\n"), ("Cancelled", "")])
async def test_a_thin_client_ends_in_the_same_way_without_a_child(environment, chat, ann, ending, out):
    async with (
        Server(environment(chat, to=ann.direct)) as server,
        running("approve", "Ship it?", env=server.client_env) as process,
    ):
        card = await chat.card()
        assert psutil.Process(process.pid).children() == []
        if ending == "Rejected":
            await ann.tap(card, "Reject")
        else:
            process.signal(signal.SIGTERM)
        assert (await process.finished())[:2] == (1, out)
        await chat.closed(ending)
