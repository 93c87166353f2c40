"""The values that the user wants kept in every query, as a form has to send them."""

from collections.abc import Mapping
from dataclasses import replace

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form
from smartcrawler.forms.safety import could_write, objection
from smartcrawler.pages.urls import parameters
from smartcrawler.pages.words import words

_NOT_FILLED = (*SUBMIT_TYPES, "button", "reset", "file", "password")


def fill_for(form: Form, given: Mapping[str, str]) -> dict[str, str]:
    """The values by the names of the form's fields. Raises ValueError, which says why the form cannot take them."""
    fields = [field for field in form.fields if field.name and field.type not in _NOT_FILLED]
    if not isinstance(form, Endpoint):
        fields += [Field(name, "text") for name in parameters(form.pattern or "") if name != form.query_field]
    values = {}
    for name, value in given.items():
        named = [f for f in fields if f.name == name] or [f for f in fields if words(name) in _names_of(f)]
        if not named:
            known = dict.fromkeys(
                _called(field) for field in fields if field.type != "hidden" or isinstance(form, Endpoint)
            )
            raise ValueError(f"it has no field {name!r}" + (f", but {', '.join(list(known)[:20])}" if known else ""))
        if any(map(could_write, named)):
            raise ValueError(f"its field {name!r} could save or send something")
        values[named[0].name] = _as_sent([field for field in fields if field.name == named[0].name], value)
    filled = [replace(f, value=values[f.name], sent=[values[f.name]]) if f.name in values else f for f in form.fields]
    if values and not isinstance(form, Endpoint) and (reason := objection(replace(form, fields=filled))):
        raise ValueError(f"with those values {reason}")
    return values


def _called(field: Field) -> str:
    is_labelled = field.label and field.type not in ("radio", "checkbox") and field.label.lower() not in field.name
    return f"{field.name} ({field.label[:30]})" if is_labelled else field.name


def _names_of(field: Field) -> list[list[str]]:
    return [words(name) for name in (field.name, field.label) if name]


def _as_sent(controls: list[Field], value: str) -> str:
    """A choice may be given by its value or by its text."""
    offered = {option: option for control in controls for option in control.options}
    offered |= {text: option for control in controls for text, option in control.option_labels.items()}
    boxes = [control for control in controls if control.type in ("radio", "checkbox")]
    offered |= {text: box.value for box in boxes for text in (box.label, box.value)}
    if len(boxes) == 1 and value.lower() in ("1", "true", "yes", "on"):
        return boxes[0].value
    if not offered or value in offered.values():
        return value
    if (chosen := next((sent for text, sent in offered.items() if words(text) == words(value)), None)) is None:
        raise ValueError(f"its field {controls[0].name!r} offers only {', '.join(filter(None, list(offered)[:20]))}")
    return chosen
