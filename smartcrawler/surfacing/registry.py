"""The kinds of source, by the protocol that a form or an endpoint speaks."""

from collections.abc import Callable

from smartcrawler.forms.model import Form
from smartcrawler.surfacing.html.source import FormSource
from smartcrawler.surfacing.source import Source, SourceOptions

SOURCES: dict[str, Callable[[Form, SourceOptions], Source]] = {"html": FormSource}


def source_for(form: Form, options: SourceOptions) -> Source:
    return SOURCES[form.protocol](form, options)
