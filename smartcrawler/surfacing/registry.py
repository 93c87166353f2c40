"""The kinds of source, by the protocol that a form or an endpoint speaks."""

from collections.abc import Callable
from functools import partial

from smartcrawler.forms.model import Form
from smartcrawler.surfacing.html.source import FormSource
from smartcrawler.surfacing.protocols.ckan import Ckan
from smartcrawler.surfacing.protocols.dcat import Dcat
from smartcrawler.surfacing.protocols.json_api import JsonApi
from smartcrawler.surfacing.protocols.oai_pmh import OaiPmh
from smartcrawler.surfacing.protocols.opds import Opds
from smartcrawler.surfacing.protocols.opensearch import OpenSearch
from smartcrawler.surfacing.protocols.source import EndpointSource
from smartcrawler.surfacing.protocols.sru import Sru
from smartcrawler.surfacing.protocols.wordpress import WordPress
from smartcrawler.surfacing.source import Source, SourceOptions

SOURCES: dict[str, Callable[[Form, SourceOptions], Source]] = {
    "ckan": partial(EndpointSource, Ckan),
    "oai-pmh": partial(EndpointSource, OaiPmh),
    "dcat": partial(EndpointSource, Dcat),
    "wordpress": partial(EndpointSource, WordPress),
    "sru": partial(EndpointSource, Sru),
    "json": partial(EndpointSource, JsonApi),
    "opds": partial(EndpointSource, Opds),
    "opensearch": partial(EndpointSource, OpenSearch),
    "html": FormSource,
}
"""In the order in which a site's routes are tried: the fullest records and the surest ends first."""


def source_for(form: Form, options: SourceOptions) -> Source:
    return SOURCES[form.protocol](form, options)
