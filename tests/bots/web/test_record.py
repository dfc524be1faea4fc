"""The record on an ask's own page."""

import hashlib

from tests.bots.web.conftest import DEPLOY


async def test_it_tells_who_asked_who_was_refused_who_edited_what_and_who_approved(site, ana):
    bob, rae = await site.person("bob"), await site.person("rae")
    ask = await site.ask(
        DEPLOY,
        agent="ci",
        quorum=2,
        requester="web:rae",
        metadata={"ticket": "for the export"},
        attachments=[{"name": "plan.txt", "text": "a"}],
    )
    await rae.answer("Approve")
    await ana.answer("Edit")
    await ana.answer("Save changes", typed={"New value for tag": "<b>v2\u202e"})
    await ana.answer("Approve as edited")
    await bob.answer("Approve as edited")
    page = await ana.visit(f"/asks/{ask}")
    record = page.text.partition("Outcome")[2]
    for told in (
        "Approved with edits Agent ci Token default Requester rae (web:rae)",
        f"plan.txt SHA-256 {hashlib.sha256(b'a').hexdigest()}",
        "As asked Id go Question Ship it? Action deploy tag v1 replicas 3",
        "Not allowed rae (web:rae)",
        "Edited ana (web:ana) tag · Before v1 tag · After <b>v2‹U+202E›",
        "Votes web:ana, web:bob",
    ):
        assert told in record
    assert "for the export" not in page.html


async def test_secrets_in_ids_are_masked_and_the_questions_stay_apart(site, ana):
    ids = [f"postgres://app:hunter{number}Xq@db" for number in range(3)]
    questions = DEPLOY | {"id": ids[0]}, DEPLOY | {"id": ids[1]}, {"id": ids[2], "question": "Where?"}
    ask = await site.ask(*questions, known={ids[2]: "EU"}, key=ids[0])
    await ana.answer("Edit")
    await ana.answer("Save changes", typed={"New value for tag": "v2"})
    await ana.answer("Approve as edited")
    await ana.answer("Approve")

    record = await site.engine.service().record(ask)
    assert "hunter" not in record.model_dump_json() + (await ana.visit(f"/asks/{ask}")).html
    shown = [question["id"] for question in record.request["questions"]]
    assert record.result.values == dict(zip(shown, ["edit", "approve", "EU"], strict=True))
    assert [(one.question, one.edited_by) for one in record.approvals] == [
        (shown[0], ["web:ana"]),
        (shown[1], []),
    ]
    assert list((await site.result(ask)).values) == ids
