"""Yes and no as they are said."""

import re

from yourcall.model.values.numbers import truth
from yourcall.model.values.speech import COURTESY, Readings

_YES = """yes|yeah|yea|yep|yup|sure|sure thing|for sure|ok|okay|alright|all right|of course|absolutely
    |definitely|certainly|correct|exactly|that's right|that's correct|that's fine|that works|fine
    |works for me|great|perfect|agreed|i agree|confirm|confirmed|sounds good|sounds great|looks good|lgtm
    |go ahead|go for it|do it|let's do it|please do|i do|i am|it is|go on|👍|👌|✅
    |that would be great|that'd be great|i'd like that|i'd love to|cool|will do
    |是|对|好|行|要|有|嗯|可以|好吧|行吧|同意|确认|确定|当然|没错|需要|必须"""
_NO = """no|nope|nah|no way|never|not really|not at all|absolutely not|definitely not|certainly not
    |of course not|rather not|i'd rather not|better not|don't|dont|do not|i don't|don't do it|i'm not|no need
    |👎|❌|不|否|不是|不对|不好|不行|不要|不用|先不用|先不要|先不|暂时不用|不必|不可以|不同意|不需要|没有|算了|还是算了|当然不|别"""
_PAUSES = "[ ,.!、~\ufe0f\U0001f3fb-\U0001f3ff]"
_PARTICLES = "[的了啊呀哦啦哒嘞滴呢]"
# Each is a yes to an offer, but a no to "Is there a problem?".
_IDIOMS = "no problem|no worries|why not|not a problem|i don't mind|no objections?|没问题|没意见"


def read_yes_or_no(text: str, question: str) -> Readings[bool]:
    """Read tidy text that is nothing but words for yes, or nothing but words for no, and courtesies."""
    if (said := truth(text)) is not None:
        return Readings([said])
    text = re.sub(r"^(no|nah|nope)\b(.*)i'm (?:good|fine|ok)", r"\1\2", text)
    text = re.sub(r"(?<=\byes)s+\b|(?<=\bno)o+\b", "", text)
    if offer := re.match(r"(?i)(?:shall i|should i|do you want me to) ([a-z]+) (?:it|this|that)\?", question):
        text = re.sub(rf"\b{offer[1].lower()} it\b", "do it", text)
    meanings = {phrase.strip(): phrases is _YES for phrases in (_YES, _NO) for phrase in phrases.split("|")}
    known = "|".join(sorted(meanings, key=len, reverse=True))
    pattern = rf"(?<![a-z])({_IDIOMS}|{known})(?![a-z]){_PARTICLES}*|{COURTESY}|{_PAUSES}"
    phrases = [phrase for phrase in re.findall(pattern, text) if phrase]
    said_all = {meanings.get(phrase, True) for phrase in phrases}
    is_double_negative = re.search(r"(不[^\W不]{0,2})(?!\1)[不没]|别不|没有不", text)
    if re.sub(pattern, "", text) or len(said_all) != 1 or is_double_negative:
        return Readings()
    is_plain = any(phrase in meanings for phrase in phrases) or (
        "没问题" in phrases and "问题" not in question
    )
    return Readings([*said_all], sure=is_plain)
