"""`rules list` and `rules revoke`. Embedded they see every rule; under YOURCALL_URL, the token's own."""

from yourcall.errors import BadInput, NotFound
from yourcall.handlers.cli.output import Exit, emit_json, emit_table, local_time, remark
from yourcall.handlers.cli.running import with_settings
from yourcall.handlers.cli.services import acting_service, read_only_service
from yourcall.model.result import ListedRule
from yourcall.settings import Settings
from yourcall.util.masking import mask
from yourcall.util.text import one_line


@with_settings
async def list_rules(settings: Settings, *, as_json: bool) -> Exit:
    """Print the standing approvals in force."""
    async with read_only_service(settings) as service:
        rules = await service.rules()
    if as_json:
        emit_json({"rules": [rule.model_dump(mode="json") for rule in rules]})
    elif rules:
        emit_table([("ID", "TOKEN", "BY", "UNTIL", "USES", "KEY", "COVERS"), *map(_row, rules)])
    else:
        remark("No standing approval is in force.")
    return Exit.OK


@with_settings
async def revoke(settings: Settings, name: str | None, *, everything: bool) -> Exit:
    """End the standing approvals that have this id or key, or all of them."""
    if everything == (name is not None):
        raise BadInput("give an id or a key from `yourcall rules list`, or else --all")
    async with acting_service(settings) as service:
        listed = mask(name or "")  # as the keys of rules are
        ids = {rule.id for rule in await service.rules() if everything or listed in (rule.id, rule.key)}
        if not (ids or everything):
            raise NotFound(f"no standing approval in force has the id or key {one_line(name or '', 80)!r}")
        for ask_id in ids:
            await service.revoke(ask_id)
    remark(f"Revoked {len(ids)}.")
    return Exit.OK


def _row(rule: ListedRule) -> tuple[str, ...]:
    who = (one_line(rule.token, 30), one_line(rule.by, 40))
    what = (one_line(rule.key, 30), one_line(rule.label, 100))
    return (rule.id, *who, local_time(rule.until), str(rule.uses), *what)
