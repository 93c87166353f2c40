"""What a source is given by its run, and how a user's own question changes that."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from smartcrawler.forms.fill import Filling, fill_for
from smartcrawler.forms.model import Form
from smartcrawler.forms.rendering import Browser
from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.harvest.records.duplicates import DuplicateMatcher
from smartcrawler.harvest.records.fields import Fields
from smartcrawler.harvest.records.index import RecordIndex
from smartcrawler.harvest.records.moved_ids import MovedIds
from smartcrawler.table.metadata import CommonFields

if TYPE_CHECKING:
    from smartcrawler.harvest.platforms.recipe import Recipe

Details = Literal["auto", "true", "false"]
PREVIEW_RECORDS = 5


@dataclass
class SourceOptions:
    seeds: QuerySeeds
    details: Details = "auto"
    """Whether records' own pages are read."""
    browser: Browser | None = None
    always_render: bool = False
    keeps_to_form: bool = False
    is_question: bool = False
    """Whether only some of its records are asked for, which says nothing of the others."""
    is_preview: bool = False
    """Whether it stops once it has shown its size and a few records."""
    recipe: "Recipe | None" = None
    is_correcting: bool = False
    """Whether its stored records were read by another recipe than this run's, or by none."""
    wants_changes: bool = False
    """Whether it may ask only for what has changed since its last whole harvest."""
    fill: Mapping[str, str] = field(default_factory=dict)
    """The values that every query keeps, by the names of its fields."""
    filling: Filling = field(default_factory=Filling)
    common_fields: CommonFields = field(default_factory=CommonFields)
    index: RecordIndex = field(default_factory=RecordIndex)
    """The records that any source has given in this run, by which this one can leave out repeats."""
    duplicates: DuplicateMatcher | None = None
    """The records of its site, if that may have them by several routes."""
    moved_ids: MovedIds | None = None
    """What recognises its stored records under new names."""
    stored_ids: Callable[[], Iterable[str]] = set
    """Gives the live records that are stored for its database."""
    stored_text: Callable[[str], str] = lambda record_id: ""
    """Gives what an earlier harvest stored for a record, which a poorer reply must not replace."""
    stored_data: Callable[[str], Fields] = lambda record_id: {}
    """Gives the values of a live record that an earlier harvest has read whole."""
    has_richer_route: Callable[[int], bool] = lambda richness: False
    """Tells whether another route to its records is richer than this, or may be."""
    requests_left: Callable[[], int] = lambda: sys.maxsize
    """Gives what is left of the run's budget."""
    fair_share: Callable[[], int] = lambda: 0
    """Gives the part of that which falls to each source that has lists to read."""


class UnaskableError(Exception):
    """A source is not to be asked. The message says why, to follow 'as'."""


class LeftOutError(UnaskableError):
    """The user has left the source out, and so need not be told."""


def for_question(options: SourceOptions, form: Form, fill: Mapping[str, str]) -> SourceOptions:
    """Return the options with the form's own names for the values. One for its search box goes before each query."""
    try:
        filling, seeds = fill_for(form, fill), options.seeds
    except ValueError as error:
        raise UnaskableError(str(error)) from None
    if seeds.only_given and seeds.queries and not form.query_field:
        raise UnaskableError("it takes no queries")
    values = dict(filling.values)
    if typed := values.pop(form.query_field or "", None):
        seeds = replace(seeds, queries=[f"{typed} {query}" for query in seeds.queries] or [typed], only_given=True)
    return replace(options, seeds=seeds, fill=values, filling=filling)
