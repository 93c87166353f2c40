"""Values that no column holds, but that follow from the columns. Crawls and views both use them."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, exists, func, select

from smartcrawler.forms.endpoint import stored_form
from smartcrawler.forms.model import Form
from smartcrawler.store.db.schema import feed_records, forms, records, sites

site_of_form = (sites.c.topic == forms.c.topic) & (sites.c.site == forms.c.site)
"""The condition that joins a form to its site."""
is_relevant = func.coalesce(sites.c.verdict == "accepted", sites.c.relevant)
"""Whether a site is relevant: by the user's verdict if there is one, or else by the judge."""
is_on_topic = func.coalesce(sites.c.verdict == "accepted", sites.c.relevant | (sites.c.found_by == "seed"))
"""Whether a site is relevant, or is a seed on which the user has given no verdict."""
is_general = sites.c.general & sites.c.verdict.is_distinct_from("rejected") & (sites.c.found_by != "seed")
"""Whether a site is a catalogue on all subjects, which the user has neither rejected nor given as a seed."""
_takes_words = (forms.c.role == "database") & forms.c.definition["query_field"].as_string().is_not(None)
has_matches = is_general & _takes_words & (func.coalesce(forms.c.matches, 1) > 0)
"""Whether a form is a general catalogue's, and has records on the topic or has yet to be asked for them."""
is_wanted = is_on_topic | has_matches
"""Whether a form is harvested unless the user says otherwise."""
is_searchable = exists().where(site_of_form, forms.c.searchable, forms.c.live)
"""Whether a site has a live searchable form."""
best_role = select(func.min(forms.c.role)).where(site_of_form, forms.c.searchable, forms.c.live).scalar_subquery()
"""The best role among a site's forms. 'database' sorts before 'site_search'."""


def is_in_feed(chain: int) -> ColumnElement[bool]:
    """Whether a record is in a chain's feed."""
    return exists().where(feed_records.c.record == records.c.number, feed_records.c.chain == chain)


def form_of(row: Mapping[Any, Any]) -> Form:
    """Build the Form for a row of the forms table, with the role that its site and its probe have shown."""
    form = stored_form(row["definition"])
    if row["evidence"]:
        agrees = form.role == row["role"] and not row["is_proven"]
        form.role, form.reason = row["role"], "; ".join(filter(None, [form.reason if agrees else "", row["evidence"]]))
    return form
