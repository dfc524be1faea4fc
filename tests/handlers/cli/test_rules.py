"""`approve --remember` and `rules`."""

import json

APPROVE = ("approve", "Deploy?", "--remember", "deploy")


async def test_a_rule_is_listed_used_and_revoked(cli, telegram, ada):
    asking = cli(*APPROVE)
    await ada.tap(await telegram.card(button="Always allow"), "Always allow")
    assert (await asking).code == 0
    assert (await cli(*APPROVE)).code == 0

    (rule,) = json.loads((await cli("rules", "list", "--json")).out)["rules"]
    assert (rule["key"], rule["by"], rule["uses"]) == ("deploy", ada.id, 1)
    assert rule["id"] in (await cli("rules", "list")).out

    assert (await cli("rules", "revoke", "mistyped")).code != 0
    assert (await cli("rules", "revoke", "deploy")).code == 0
    await telegram.closed("was revoked")
    assert "No standing approval" in (await cli("rules", "list")).err


async def test_a_secret_in_a_key_is_not_listed_and_the_key_still_revokes(cli, telegram, ada):
    key = "psql postgres://app:hunter2Xq@db"
    asking = cli("approve", "Migrate?", "--remember", key)
    await ada.tap(await telegram.card(button="Always allow"), "Always allow")
    await asking
    (rule,) = json.loads((await cli("rules", "list", "--json")).out)["rules"]
    assert rule["key"] == rule["label"] == "psql postgres://app:‹masked›@db"
    assert "Revoked 1" in (await cli("rules", "revoke", key)).err
