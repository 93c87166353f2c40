"""The user's verdicts on sites. No crawl overwrites them."""

import time
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, delete, select, update

from smartcrawler.errors import BadInputError
from smartcrawler.options.inputs import Vetting
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import sites
from smartcrawler.store.state.sites import unread_seed
from smartcrawler.topic.meaning import Embedding
from smartcrawler.topic.sample import Text, Verdict

_NO_CRAWL = 0  # the journal of a site that only the user has named
_TIME_RESOLUTION_SECONDS = 0.001  # of the times in a report


def store_vettings(database: Database, topic: int, vettings: Iterable[Vetting]) -> list[dict[str, Any]]:
    """Store all vettings or none. Return each site's old and new verdict, its note, and whether a crawl has met it.

    A site that has been vetted since the user looked stays as it is, and `is_outdated` says so.
    """
    by_site: dict[str, list[Vetting]] = {}
    for vetting in vettings:
        by_site.setdefault(vetting.address.site, []).append(vetting)
    if not by_site:
        return []
    with database.writing(topic) as connection:
        return [_store(connection, topic, alike) for alike in by_site.values()]


def verdicts_of(database: Database, topic: int) -> dict[str, Verdict]:
    found = select(sites.c.site, sites.c.verdict, sites.c.sample).where(sites.c.topic == topic)
    verdicts = {}
    with database.reading() as connection:
        for site, verdict, sample in connection.execute(found.where(sites.c.verdict.is_not(None))).all():
            sample = sample or {"weights": {}}  # no page of the site has been read
            embedding = Embedding(*sample["embedding"]) if sample.get("embedding") else None
            verdicts[site] = Verdict(verdict == "accepted", sample["weights"], embedding)
    return dict(sorted(verdicts.items()))


def encode_sample(text: Text) -> dict[str, Any]:
    return {"weights": {term: round(weight, 1) for term, weight in text.weights.items()}, "embedding": text.embedding}


def _store(connection: Connection, topic: int, vettings: list[Vetting]) -> dict[str, Any]:
    address = vettings[0].address
    is_it = (sites.c.topic == topic, sites.c.site == address.site)
    found = select(sites.c.verdict, sites.c.note, sites.c.journal, sites.c.vetted_at)
    stored = connection.execute(found.where(*is_it)).first()
    old = {"verdict": stored.verdict, "note": stored.note} if stored else {"verdict": None, "note": None}
    verdicts = {None if each.verdict == "cleared" else each.verdict for each in vettings if each.verdict}
    notes = {each.note or None for each in vettings if each.note is not None}
    # A report has a row for each of a site's databases, and only one of them may have been edited.
    if len(verdicts - {old["verdict"]}) > 1:
        raise BadInputError(f"{address.site} is given two different verdicts")
    new: dict[str, Any] = {
        "verdict": next(iter(verdicts - {old["verdict"]}), old["verdict"]),
        "note": ("; ".join(sorted(filter(None, edited))) or None) if (edited := notes - {old["note"]}) else old["note"],
    }
    is_known = stored is not None and stored.journal != _NO_CRAWL
    vetted_at = (stored and stored.vetted_at) or 0.0
    is_outdated = new != old and any(
        each.as_of is not None and each.as_of + _TIME_RESOLUTION_SECONDS < vetted_at for each in vettings
    )
    new = old if is_outdated else new
    if not (is_known or any(new.values())):
        connection.execute(delete(sites).where(*is_it))
    elif stored is None:
        unread = unread_seed(address, _NO_CRAWL)
        connection.execute(sites.insert().values(topic=topic, **unread, **new, vetted_at=time.time()))
    elif new != old:
        connection.execute(update(sites).where(*is_it).values(**new, vetted_at=time.time()))
    told = {"was": old["verdict"], "changed": new != old, "known": is_known, "is_outdated": is_outdated}
    return {"site": address.site, **new, **told}
