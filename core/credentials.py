"""Tells when a credential is plainly being asked for. Chat keeps its history, so that is refused.

It must be the very thing asked for: `api_key` is one; `api_key_name` and "the password policy" are not.
"""

import re

from yourcall.text import fold

_SECRET = r"""(?:pass\ ?(?:word|phrase|code) | passwd | credentials?
    | (?:api|secret|private|access|signing|encryption)\ ?key | (?:client|app|api|webhook|signing)\ ?secret
    | (?:api|access|auth|bearer|bot|refresh|session|oauth|github|gitlab|slack|npm)\ ?token
    | (?:seed|recovery)\ phrase | (?:credit\ |debit\ )?card\ number | cv[vc]2? )"""
_CHINESE = "(?:密码|口令|密钥|秘钥|私钥|令牌|助记词|银行卡号|信用卡号)"
_FIELD = rf"""(?x)
    (?: \b(?:{_SECRET} | secret | pin(?:\ code)? | otp | (?<!page\ )(?<!next\ )token) | {_CHINESE} )
    (?:\ (?:\d|value|again|confirm(?:ation)?))? $"""
_REQUEST = rf"""(?x)
    \b(?:enter|paste|provide|type|send|share|give\ me|tell\ me|what\ is|what['’]s)
      \ (?:(?!(?:for|of|to|in|on|with|without|about|if|whether|which|where|why|how|that)\b)
           [\w'’-]{{1,30}}\ ){{0,4}}
      {_SECRET} (?:$ | [?.:!,] | \ (?:for|of|to|here|below|so|please)\b)
  | (?:输入|提供|粘贴|填写|告诉我)[^,。?]{{0,12}}{_CHINESE}(?:$|[,。?:!])
  | {_CHINESE}是(?:什么|多少)"""
# Every match of _REQUEST holds one of each. Looking for these first spares long questions the costly search.
_STEMS = (
    ("pass", "cred", "key", "secret", "token", "phrase", "card", "cv", *"码令钥词号"),
    ("enter", "paste", "provide", "type", "send", "share", "give", "tell", "what", *"输提粘填告是"),
)
_ADVICE = (
    "chat keeps its history, so it cannot be asked for here; have the person store it where it is needed"
)


def refuse_field(*names: str) -> None:
    """Raise ValueError if a form's field goes by a credential's name."""
    for name in names:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?=\d$)|\(.*\)", " ", name[:200])
        if re.search(_FIELD, fold(re.sub(r"[\W_]+", " ", spaced))):
            raise ValueError(f"this is a credential: {_ADVICE}")


def refuse_prompt(text: str) -> None:
    """Raise ValueError if the text asks for a credential in so many words."""
    lowered = text.lower()
    suspect = all(any(stem in lowered for stem in stems) for stems in _STEMS)
    if suspect and re.search(_REQUEST, fold(lowered.replace("_", " "))):
        raise ValueError(f"this asks for a credential: {_ADVICE}")
