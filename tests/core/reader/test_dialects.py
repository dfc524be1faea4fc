import pytest

from tests.core.reader.outcomes import outcome
from yourcall.errors import BadInput
from yourcall.handlers.dialects import answer_in_dialect, translator
from yourcall.model.result import NotAnswered
from yourcall.reader import read_request
from yourcall.reader.dialects import recognise

OPTIONS = [{"label": "Oak (Recommended)", "description": "Lasts"}, {"label": "Pine", "description": "Cheap"}]
WOOD = {"question": "Which wood? ", "header": "Wood", "options": OPTIONS}
BOTH_WOODS = ["Oak (Recommended)", "Pine"]
CLAUDE = {"questions": [WOOD | {"multiSelect": True}], "metadata": {"source": "plan"}}
CODEX = {"questions": [WOOD | {"id": "wood"}]}
GEMINI = {
    "questions": [{"question": "Oil it?", "header": "Oil", "type": "yesno"}, WOOD | {"multiSelect": True}]
}
OPENCODE = {"questions": [WOOD | {"multiple": True}]}
EINO = {"questions": ["How wide?", "How tall?"]}
ROO = {"question": "Which wood?", "follow_up": [{"text": "Oak", "mode": None}, {"text": "Pine"}]}
SLOTS = {
    "extractedFields": [
        {
            "fieldName": "width",
            "cnFieldName": "宽度",
            "description": "多宽",
            "fieldType": "Float",
            "defaultValue": "1.5",
        },
        {"fieldName": "oiled", "fieldType": "Boolean", "required": False},
    ],
    "extractedContent": "两米宽",
}
PERMISSION = {
    "hook_event_name": "PermissionRequest",
    "tool_name": "Bash",
    "tool_input": {"command": "make saw"},
}
EINO_APPROVAL = {"ToolName": "saw", "ArgumentsInJSON": '{"cm": 80}'}
FORM = {"message": "Order", "requestedSchema": {"properties": {"rush": {"type": "boolean", "default": True}}}}
CONSENT = {"message": "Start the saw?", "requestedSchema": {"type": "object", "properties": {}}}
LINK = {"mode": "url", "message": "Sign in", "url": "https://example.com/login"}


def interrupt(*allowed):
    return {
        "action_requests": [{"name": "saw", "args": {"cm": 80}, "description": "Cut"} for _ in allowed],
        "review_configs": [{"action_name": "saw", "allowed_decisions": each.split()} for each in allowed],
    }


def answer(data, *result, dialect=None, **details):
    return answer_in_dialect(data, read_request(data), outcome(*result, **details), dialect)


@pytest.mark.parametrize(
    ("data", "dialect", "values", "expected"),
    [
        (
            CLAUDE,
            "claude",
            {"q1": BOTH_WOODS},
            CLAUDE | {"answers": {"Which wood? ": "Oak (Recommended), Pine"}},
        ),
        (CODEX, "codex", {"wood": "Birch"}, {"answers": {"wood": {"answers": ["Birch"]}}}),
        (
            GEMINI,
            "gemini",
            {"q1": "No", "q2": BOTH_WOODS},
            {"answers": {"0": "No", "1": "Oak (Recommended), Pine"}},
        ),
        (OPENCODE, "opencode", {"q1": BOTH_WOODS}, {"answers": [BOTH_WOODS]}),
        (EINO, "eino", {"q1": "80", "q2": "200"}, "80\n200"),
        (ROO, "text", {"q1": "Pine"}, "Pine"),
        (SLOTS, "slots", {"width": 0}, {"width": 0}),
        (
            PERMISSION,
            "claude-permission",
            {"q1": "approve"},
            {"behavior": "allow", "updatedInput": {"command": "make saw"}},
        ),
        (EINO_APPROVAL, "eino-approval", {"q1": "approve"}, {"Approved": True}),
        (FORM, "mcp", {"rush": False}, {"action": "accept", "content": {"rush": False}}),
        (CONSENT, "mcp", {"q1": "approve"}, {"action": "accept", "content": {}}),
        (CONSENT, "mcp", {"q1": "reject"}, {"action": "decline"}),
        (LINK, "mcp", {"q1": True}, {"action": "accept"}),
        (LINK, "mcp", {"q1": False}, {"action": "decline"}),
        (
            {"type": "tool_approval", "name": "saw", "args": {}},
            "langchain",
            {"q1": "approve"},
            {"type": "approve"},
        ),
    ],
)
def test_each_asker_is_answered_in_its_own_shape(data, dialect, values, expected):
    assert recognise(data).dialect == dialect
    assert answer(data, values) == expected


def test_our_own_dialect_gets_values_and_a_named_one_gets_labels():
    data = {"id": "wood", "question": "Which wood?", "options": [{"label": "Oak", "value": "quercus"}]}
    assert answer(data, {"wood": "quercus"})["answers"] == {"wood": ["quercus"]}
    assert answer(data, {}, "expired")["status"] == "expired"
    assert answer(data, {"wood": "quercus"}, dialect="Spring") == {"Which wood?": "Oak"}


@pytest.mark.parametrize("dialect", ["klingon", "langchain", "claude-permission"])
def test_a_dialect_that_cannot_answer_this_ask_is_refused(dialect):
    with pytest.raises(BadInput, match="dialect: "):
        answer(CLAUDE, {"q1": ["Pine"]}, dialect=dialect)


def test_answers_keyed_by_text_never_overwrite_each_other():
    with pytest.raises(BadInput, match="repeated"):
        answer([WOOD | {"id": "a"}, WOOD | {"id": "b"}], {"a": "Pine", "b": "Pine"}, dialect="claude")


def test_claude_gets_its_input_back_without_what_the_model_filled_in():
    prefilled = {"answers": {"Which wood? ": "Oak"}, "response": "Go on", "annotations": {"Which wood? ": {}}}
    event = {
        "hook_event_name": "PreToolUse",
        "tool_name": "AskUserQuestion",
        "tool_input": CLAUDE | prefilled,
    }
    assert answer(event, {"q1": ["Pine"]}) == CLAUDE | {"answers": {"Which wood? ": "Pine"}}


def test_claude_is_told_the_picks_where_commas_would_blur_them():
    data = [{"question": "Which?", "options": ["Oak, oiled", "Oak", "oiled"], "multiSelect": True}]
    notes = answer(data, {"q1": ["Oak", "oiled"]}, dialect="claude")["annotations"]["Which?"]["notes"]
    assert notes.endswith('["Oak","oiled"]')


def test_claude_is_told_of_a_default_and_of_a_skip():
    data = [WOOD | {"default": "Pine"}, {"question": "Notes?", "required": False}]
    told = answer(data, {"q1": "Pine"}, "defaulted", dialect="claude", q1={"source": "default"})
    assert told["answers"] == {"Which wood? ": "Pine", "Notes?": "[No preference]"}
    assert "default" in told["annotations"]["Which wood? "]["notes"]


@pytest.mark.parametrize("status", ["pending", "expired", "declined", "cancelled", "undelivered"])
@pytest.mark.parametrize(
    "data", [CLAUDE, CODEX, GEMINI, OPENCODE, EINO, ROO, SLOTS, PERMISSION, EINO_APPROVAL]
)
def test_silence_raises_where_a_dialect_has_no_word_for_it(data, status):
    with pytest.raises(NotAnswered):
        answer(data, {}, status)


def test_a_default_rejection_is_not_a_persons():
    with pytest.raises(NotAnswered):
        answer(PERMISSION, {"q1": "reject"}, "defaulted", q1={"source": "default"})


def test_a_forms_default_is_never_accepted_for_a_silent_person():
    assert answer(FORM, {"rush": True}, "defaulted", rush={"source": "default"}) == {"action": "cancel"}
    assert answer(FORM, {}, "expired") == answer(FORM, {}, "undelivered") == {"action": "cancel"}
    assert answer(FORM, {}, "declined") == {"action": "decline"}
    with pytest.raises(NotAnswered):
        answer(FORM, {}, "pending")


def test_a_form_that_is_answered_as_mcp_promises_no_default():
    request, keyed = read_request(FORM, locale="zh"), read_request(FORM, key="order-1")
    for each in (request, keyed):
        translator(FORM, each, "auto")
    assert (request.questions[0].default, request.questions[0].question) == (
        None,
        "Rush\n跳过则使用默认值：是",
    )
    assert keyed == read_request(FORM, key="order-1")


def test_a_forms_message_and_link_are_shown():
    request = read_request(LINK, context="From the shop server")
    assert request.context == "From the shop server\nSign in"
    assert LINK["url"] in request.questions[0].question


def test_slots_are_typed_and_shown_by_their_own_names():
    request = read_request(SLOTS)
    width, oiled = request.questions
    assert (width.header, width.question, width.type, width.default) == ("宽度", "多宽", "number", 1.5)
    assert (oiled.type, oiled.required, request.extract_from) == ("boolean", False, "两米宽")


def test_edits_and_reasons_reach_claude_and_eino():
    edit, reason = {"args": {"cm": 75}}, {"reason": "Too short"}
    assert answer(PERMISSION, {"q1": "edit"}, q1=edit) == {"behavior": "allow", "updatedInput": {"cm": 75}}
    assert answer(PERMISSION, {"q1": "reject"}, q1=reason) == {"behavior": "deny", "message": "Too short"}
    assert answer(EINO_APPROVAL, {"q1": "reject"}, q1=reason) == {
        "Approved": False,
        "DisapproveReason": "Too short",
    }
    review = answer(EINO_APPROVAL | {"ReviewResult": None}, {"q1": "edit"}, q1=edit)["ReviewResult"]
    assert review == {"Disapproved": False, "NoNeedToEdit": False, "EditedArgumentsInJSON": '{"cm":75}'}


def test_langchain_gets_only_allowed_decisions_in_order():
    data = interrupt("approve reject", "approve edit reject", "approve reject", "edit reject", "respond")
    assert [question.editable for question in read_request(data).questions[:2]] == [False, True]
    values = {"q1": "approve", "q2": "edit", "q3": "reject", "q4": "approve", "q5": "Ask Bo"}
    assert answer(data, values, q2={"args": {"cm": 75}}, q3={"reason": "No"})["decisions"] == [
        {"type": "approve"},
        {"type": "edit", "edited_action": {"name": "saw", "args": {"cm": 75}}},
        {"type": "reject", "message": "No"},
        {"type": "edit", "edited_action": {"name": "saw", "args": {"cm": 80}}},
        {"type": "respond", "message": "Ask Bo"},
    ]


def test_langchain_runs_nothing_of_an_unfinished_ask_and_is_told_why():
    data = interrupt("approve reject respond", "approve reject respond")
    decisions = answer(data, {"q1": "approve"}, "expired")["decisions"]
    assert [decision["type"] for decision in decisions] == ["respond", "respond"]
    assert all("not run. NOT APPROVED. EXPIRED" in decision["message"] for decision in decisions)


@pytest.mark.parametrize("status", ["expired", "cancelled", "undelivered"])
def test_langchain_never_hears_of_silence_as_a_rejection(status):
    with pytest.raises(NotAnswered):
        answer(interrupt("approve reject"), {}, status)


def test_langchain_hears_a_persons_no_in_whichever_decision_it_allows():
    data = interrupt("approve reject", "approve respond")
    plain, escape_invisible = answer(data, {"q1": "reject", "q2": "reject"})["decisions"]
    assert (plain, escape_invisible["type"]) == ({"type": "reject"}, "respond")
    assert escape_invisible["message"].startswith("REJECTED")
    (declined,) = answer(interrupt("approve reject"), {}, "declined")["decisions"]
    assert (declined["type"], "DECLINED" in declined["message"]) == ("reject", True)
    with pytest.raises(NotAnswered):
        answer(interrupt("approve"), {"q1": "reject"})


@pytest.mark.parametrize(
    ("questions", "dialect"),
    [
        ([{"id": "am", "question": "Tea?"}, {"id": "pm", "question": "Tea?"}], "claude"),
        (["Why?", {"action": "deploy"}], "mcp"),
    ],
)
def test_a_dialect_that_could_not_carry_the_answer_is_refused_before_anyone_is_asked(questions, dialect):
    with pytest.raises(BadInput, match="dialect: "):
        translator(questions, read_request(questions), dialect)
