"""The kinds of source, by the protocol that a form or an endpoint speaks."""

from collections.abc import Callable
from functools import partial

from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.html.source import FormSource
from smartcrawler.harvest.platforms.protocols.ckan import Ckan
from smartcrawler.harvest.platforms.protocols.dcat import Dcat
from smartcrawler.harvest.platforms.protocols.json_api import JsonApi
from smartcrawler.harvest.platforms.protocols.oai_pmh import OaiPmh
from smartcrawler.harvest.platforms.protocols.opds import Opds
from smartcrawler.harvest.platforms.protocols.opensearch import OpenSearch
from smartcrawler.harvest.platforms.protocols.source import EndpointSource
from smartcrawler.harvest.platforms.protocols.sru import Sru
from smartcrawler.harvest.platforms.protocols.wordpress import WordPress
from smartcrawler.harvest.source import Source, SourceOptions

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
