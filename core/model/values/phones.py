"""Phone numbers, by phonenumbers. A value is in E.164 form, such as +14155552671."""

import re

from yourcall.model.values.base import bad, to_half_width
from yourcall.model.values.speech import Readings

# phonenumbers would also spell out letters, and drop an extension or a second number.
_PHONE = r"(?:tel:)?\(?\+?\d[\d ().-]{4,28}\d"
_LIKELY_COUNTRIES = ("US", "GB", "CN")  # those of the languages that are read


def read_phone(text: str) -> str:
    """Read a number with its country code and a possible length, or raise BadReply."""
    if not (number := _number(to_half_width(text), None, in_use=False)):
        raise bad("not_phone")
    return number


def read_said_phone(text: str, zone: str | None) -> Readings[str]:
    """Read tidy text as a number. Without a country code, it is in the country of the person's zone."""
    if not re.fullmatch(_PHONE, text):
        return Readings()
    text = re.sub("^00", "+", text)
    if "+" in text and (number := _number(text, None)):
        return Readings([number])
    home = _country_of(zone)
    if (number := _number(text, home)) and _national_digits(number) == re.sub(r"\D", "", text):
        return Readings([number])
    likely = [_number(text, country) for country in (home, *_LIKELY_COUNTRIES)]
    likely += [_number(f"+{text}", None), _number(text, None, in_use=False)]
    return Readings([number for number in likely if number], sure=False)


def _national_digits(number: str) -> str:
    """The number as it is dialled in its country, with any leading zero."""
    from phonenumbers import PhoneNumberFormat, format_number, parse

    return re.sub(r"\D", "", format_number(parse(number), PhoneNumberFormat.NATIONAL))


def _country_of(zone: str | None) -> str | None:
    from pytz import country_timezones

    return next((country for country, zones in country_timezones.items() if zone in zones), None)


def _number(text: str, country: str | None, *, in_use: bool = True) -> str | None:
    """The number in E.164 form. With `in_use`, it must be in a range that its country has given out."""
    if not re.fullmatch(_PHONE, text):
        return None
    import phonenumbers

    try:
        number = phonenumbers.parse(text, country)
    except phonenumbers.NumberParseException:
        return None
    length = phonenumbers.is_possible_number_with_reason(number)
    if length != phonenumbers.ValidationResult.IS_POSSIBLE or (
        in_use and not phonenumbers.is_valid_number(number)
    ):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
