"""Turning what a user typed into checked values, or into one line that names the mistake."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from smartcrawler.errors import BadInputError

Model = TypeVar("Model", bound=BaseModel)


def _split(value: Any) -> Any:
    return re.findall(r"[^\s,]+", value.lower()) if isinstance(value, str) else value


Listed = BeforeValidator(_split)
"""Marks a collection that may be given as names between commas."""


def validated(
    model: type[Model], given: Mapping[str, Any], noun: str, spell: Callable[[str], str] = str, context: Any = None
) -> Model:
    """Check `given` against the model. `spell` gives a field's name as the user writes it."""
    for name in given.keys() - model.model_fields.keys():
        known = get_close_matches(name, model.model_fields, 1)
        hint = (
            f"did you mean {spell(known[0])}?" if known else f"choose from {', '.join(map(spell, model.model_fields))}"
        )
        raise BadInputError(f"unknown {noun} {spell(name)}; {hint}")
    try:
        return model.model_validate(given, context=context)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        reason = error["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
        if not error["loc"]:
            raise BadInputError(reason) from None
        name = spell(str(error["loc"][0]))
        if error["type"] == "missing":
            raise BadInputError(f"the {noun} {name} is required, as in {name}=bird") from None
        # Our own messages quote what they may; a setting's value can hold a password.
        got = "" if error["type"] == "value_error" else f" (got {error['input']!r})"
        raise BadInputError(f"bad {noun} {name}: {reason}{got}") from None
