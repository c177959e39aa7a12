"""A tool's schema, from the options of verbs, and its arguments checked against them.

Only the shapes are checked here. The library checks the values, as it does for every interface.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.verbs import VERBS, Option
from memkernel.verbs.spec import whole_number

_SHAPES = {"boolean": "true or false", "integer": "a whole number", "string": "text"}


def of_verb(verb: str, *names: str, **helps: str) -> list[Option]:
    """Some of a verb's options. Those given as keywords are described anew, for an agent."""
    options = {option.keyword: option for option in VERBS[verb].options}
    reworded = (replace(options[name], help=help_) for name, help_ in helps.items())
    return [*(options[name] for name in names), *reworded]


def _type(option: Option) -> str:
    return {"": "boolean", "N": "integer"}.get(option.value, "string")


def schema(options: Sequence[Option], required: Sequence[str]) -> dict[str, Any]:
    def described(option: Option) -> dict[str, Any]:
        one = {"type": _type(option)} | ({"enum": list(option.choices)} if option.choices else {})
        shape = {"type": "array", "items": one} if option.many else one
        return shape | ({"description": option.help} if option.help else {})

    properties = {option.keyword: described(option) for option in options}
    needs = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needs}


def checked(given: Mapping[str, Any], options: Sequence[Option]) -> dict[str, Any]:
    """Models send null or an empty value for what they leave out, and one value for a list."""
    known = {option.keyword: option for option in options}
    limits.refuse_unknown(given, "argument", known)
    values = {name: v for name, v in given.items() if v is not False and v not in (None, "", [])}
    return {
        name: [_value(known[name], item) for item in (v if isinstance(v, list) else [v])]
        if known[name].many
        else _value(known[name], v)
        for name, v in values.items()
    }


def _value(option: Option, value: Any) -> Any:
    kind = _type(option)
    if kind == "integer" and isinstance(value, str):
        return whole_number(value, option.keyword)
    if type(value) is not {"boolean": bool, "integer": int, "string": str}[kind]:
        raise BadInput(f"{option.keyword} must be {_SHAPES[kind]}.")
    if type(value) is int and not 0 <= value < 10**18:
        raise BadInput(f"{option.keyword} must be a whole number of at least 0.")
    return limits.checked_choice(value, option.keyword, option.choices) if option.choices else value
