"""Scripted harvests into a real database, one after another, for what a refresh makes of stored records."""

import asyncio
from types import SimpleNamespace

from smartcrawler import Library
from smartcrawler.crawl.feed import Feed
from smartcrawler.crawl.record_keeper import RecordKeeper, SiteRecords
from smartcrawler.harvest.records.index import KnownRecords, RecordIndex
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.recorder import Recorder
from smartcrawler.store.state.topics import open_topic
from smartcrawler.topic.keyword import Keyword
from tests.support.harvesting import ScriptedHarvest
from tests.support.stored import Stored


class Shelf:
    def __init__(self, folder):
        self.database = Database.open(f"sqlite:///{folder}/crawl.db")
        self.library = Library(folder / "crawl.db")

    def harvest(self, pages, *, keyword="bird", is_question=False, **source):
        """Reads the whole source anew, and gives how many records are new, changed and withdrawn."""
        run = Stored(self.database).run("refresh", "refresh", keyword=keyword)
        context = SimpleNamespace(database=self.database, topic=open_topic(self.database, keyword), run=run)
        context.recorder, context.feed, context.keyword = Recorder(self.database, run), Feed([]), Keyword(keyword)
        site, index = SiteRecords(context, "museum.test"), RecordIndex("form", KnownRecords(context.feed.numbering))
        if "endpoint" in source:
            site.expect_endpoint()
        keeper = self.keeper = RecordKeeper(context, site, index, is_question=is_question)
        keeper.harvest = None if is_question else run.id

        def keep(records):
            for item in keeper.take(records):
                keeper.store(item.id)

        options = {
            "index": index,
            "duplicates": site.duplicates,
            "moved_ids": keeper.moved_ids,
            "details": "false",
        } | source
        ScriptedHarvest(pages, on_records=keep, **options).run()
        if not is_question:
            keeper.withdraw_unlisted(is_sure=True)
        asyncio.run(context.recorder.flush(lambda: None))
        return tuple(keeper.tally[name] for name in ("new", "changed", "withdrawn"))

    def records(self, keyword="bird"):
        return list(self.library.records(keyword))

    def close(self):
        self.database.close()
        self.library.close()
