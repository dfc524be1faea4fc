"""`list`, `show`, `cancel` and `prune`. Embedded they see every ask; under YOURCALL_URL, the token's own."""

import time
from collections.abc import Mapping

from yourcall.errors import BadInput, in_field
from yourcall.handlers.cli.output import Exit, emit, emit_json, emit_table, local_time, print_error, remark
from yourcall.handlers.cli.record_text import tables_of
from yourcall.handlers.cli.running import with_settings
from yourcall.handlers.cli.services import acting_service, read_only_service
from yourcall.model.filters import AskFilter
from yourcall.model.result import Listed, Page, Status
from yourcall.reader import seconds
from yourcall.reader.filters import read_filter
from yourcall.settings import Settings
from yourcall.util.text import one_line

_PAGE_SIZE = 100


@with_settings
async def list_asks(
    settings: Settings, filters: Mapping[str, object], limit: int, after: str | None, *, as_json: bool
) -> Exit:
    """Print the matching asks, oldest first. With no filter, those are the open ones."""
    is_filtered = any(value is not None for value in filters.values())
    wanted = read_flags(filters if is_filtered else {"status": Status.PENDING})
    async with read_only_service(settings) as service:
        page = Page(asks=[], next=after)
        while room := limit - len(page.asks):
            following = await service.asks(wanted, page.next, min(room, _PAGE_SIZE))
            # The table shows no details, which can hold a megabyte of edited arguments.
            page.asks += (
                ask if as_json else ask.model_copy(update={"details": {}}) for ask in following.asks
            )
            page.next = following.next
            if not page.next:
                break
    if as_json:
        emit_json(page.model_dump(mode="json"))
    elif page.asks:
        emit_table([("ID", "OUTCOME", "ASKED", "TO", "QUESTION"), *map(_row, page.asks)])
        if page.next:
            remark(f"There are more: add --after {page.next}")
    elif wanted == AskFilter(status=wanted.status):
        remark(f"No {wanted.status} asks." if wanted.status else "No asks.")
    else:
        remark("No asks match.")
    return Exit.OK


@with_settings
async def show(settings: Settings, ask_id: str, *, as_json: bool) -> Exit:
    """Print an ask's record."""
    async with read_only_service(settings) as service:
        record = await service.record(ask_id)
    if as_json:
        # The result's fields are also at the top, where `ask --json` has them.
        emit_json(record.result.model_dump(mode="json") | record.model_dump(mode="json"))
        return Exit.OK
    for number, table in enumerate(tables_of(record)):
        if number:
            emit("")
        emit_table(table)
    return Exit.OK


@with_settings
async def cancel(settings: Settings, ask_id: str, reason: str | None, *, as_json: bool) -> Exit:
    """Cancel an ask, and fail if it has already ended in another way."""
    async with read_only_service(settings) as service:
        result = await service.wait(ask_id, 0)
    if result.status is Status.PENDING:
        async with acting_service(settings) as service:
            result = await service.cancel(ask_id, reason)
    if as_json:
        emit_json(result.model_dump(mode="json"))
    if result.status is not Status.CANCELLED:
        print_error(f"too late: it is {result.status}")
        return Exit.FAILED
    remark("Cancelled.")
    return Exit.OK


@with_settings
async def prune(settings: Settings, older_than: str) -> Exit:
    """Delete the asks that settled longer ago than `older_than`."""
    from yourcall.handlers.cli.access import local_store
    from yourcall.store.asks import KEY_LIFETIME_S

    with in_field("--older-than"):
        age = seconds(older_than)
    # This also catches a bare 90 that was meant as days.
    if age < KEY_LIFETIME_S:
        raise BadInput("give 1d or more, such as 90d; an ask's key must last for a day", field="--older-than")
    async with local_store(settings) as store:
        count = await store.asks.prune(time.time() - age)
    emit(f"Deleted {count:,} settled {'ask' if count == 1 else 'asks'}.")
    return Exit.OK


def read_flags(filters: Mapping[str, object]) -> AskFilter:
    """Read the flags that choose asks. Raises BadInput."""
    return read_filter({name: value for name, value in filters.items() if (name, value) != ("status", "all")})


def _row(ask: Listed) -> tuple[str, ...]:
    question = f"{ask.action} · {ask.question}" if ask.action else ask.question
    return (
        ask.id,
        ask.outcome,
        local_time(ask.created_at),
        one_line(",".join(ask.to), 40),
        one_line(f"{one_line(ask.agent, 30)}: {question}" if ask.agent else question, 100),
    )
