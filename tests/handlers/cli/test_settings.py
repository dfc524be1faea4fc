"""A command under settings that cannot be read, or that have changed."""

import pytest


@pytest.mark.parametrize("line", ["YOURCALL_ALLOW: telegram:11", 'YOURCALL_ALLOW="telegram:11'])
async def test_an_unreadable_line_exits_2_and_is_named(cli, telegram, ada, tmp_path, line):
    (file := tmp_path / "config.env").write_text(f"# Ours\n{line}\n")
    code, _, err = await cli("approve", "Ship it?", "--timeout", "1", "--env-file", file)
    assert (code, telegram.messages) == (2, [])
    assert f"{file}, line 2" in err


async def test_a_keys_approval_does_not_count_under_another_allow_list(cli, configure, telegram, ada):
    command = ("approve", "Ship it?", "--key", "deploy-41", "--to", telegram.shared)
    configure(allow=ada.id)
    asking = cli(*command)
    await ada.tap(await telegram.card(), "Approve")
    assert (await asking).code == (await cli(*command)).code == 0

    configure(allow="telegram:99")
    code, _, err = await cli(*command)
    assert code == 2 and "use a new key" in err
