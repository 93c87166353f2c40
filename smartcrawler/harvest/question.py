"""The user's own question, as one source has to ask it."""

from collections.abc import Mapping
from dataclasses import replace

from smartcrawler.forms.fill import fill_for
from smartcrawler.forms.model import Form
from smartcrawler.harvest.source import SourceOptions


class UnaskableError(Exception):
    """A source is not to be asked. The message says why, to follow 'as'."""


class LeftOutError(UnaskableError):
    """The user has left the source out, and so need not be told."""


def for_question(options: SourceOptions, form: Form, fill: Mapping[str, str]) -> SourceOptions:
    """The options with the form's own names for the values. A value for its search box goes before each query."""
    try:
        values, seeds = fill_for(form, fill), options.seeds
    except ValueError as error:
        raise UnaskableError(str(error)) from None
    if seeds.only_given and seeds.queries and not form.query_field:
        raise UnaskableError("it takes no queries")
    if typed := values.pop(form.query_field or "", None):
        seeds = replace(seeds, queries=[f"{typed} {query}" for query in seeds.queries] or [typed], only_given=True)
    return replace(options, seeds=seeds, fill=values)
