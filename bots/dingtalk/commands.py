"""What a person can type in place of tapping a card's links."""

from yourcall.bots.dingtalk.codes import short_code
from yourcall.card import Card, Control
from yourcall.model.buttons import ButtonAction
from yourcall.util.translations import translate
from yourcall.views.commands import commands_for

_PLAIN_ANSWERS = {
    ButtonAction.PICK: "an_option",
    ButtonAction.TICK: "options",
    ButtonAction.UNTICK: "options",
    ButtonAction.TYPE: "an_answer",
}


def how_to_type(card: Card) -> str:
    """Return the sentence that says how to do by typing what the card's buttons do."""
    verbs = [control.button.verb for control in card.controls]
    if ButtonAction.REVOKE in verbs:
        return translate("dingtalk.how_to_revoke", card.locale, id=card.ask_id)
    answers = dict.fromkeys(_PLAIN_ANSWERS[verb] for verb in verbs if verb in _PLAIN_ANSWERS)
    ways = [translate(f"dingtalk.{answer}", card.locale) for answer in answers]
    ways += commands_for([verb for verb in verbs if verb is not ButtonAction.TYPE])
    if numbered := numbered_commands(card):
        ways.append(translate("dingtalk.a_number", card.locale, last=list(numbered)[-1]))
    listed = translate("card.separator", card.locale).join(ways)
    return translate("dingtalk.how_to_type", card.locale, code=short_code(card.ask_id), ways=listed)


def numbered_commands(card: Card) -> dict[str, Control]:
    """Return the buttons that choose an argument or an answer to change, by their commands: /1, /2…"""
    changing = (ButtonAction.EDIT_ARG, ButtonAction.CORRECT)
    controls = (control for control in card.choices if control.button.verb in changing)
    return {f"/{number}": control for number, control in enumerate(controls, 1)}
