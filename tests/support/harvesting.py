"""Drives a source with scripted replies, without any HTTP."""

import asyncio
import random

from smartcrawler.pages.reply import Reply
from smartcrawler.surfacing.queries.seeds import QuerySeeds
from smartcrawler.surfacing.registry import source_for
from smartcrawler.surfacing.source import NoReply, SourceOptions
from tests.support.reading import forms_in, read
from tests.support.sites import RESET, Visit, reply_of

HOME = "http://museum.test/"


class ScriptedHarvest:
    def __init__(self, pages, seeds=None, **options):
        random.seed(1)  # for the nonsense queries
        [form] = forms_in(pages["/"], HOME)
        self.source = source_for(form, SourceOptions(seeds or QuerySeeds("bird"), **options))
        self.pages, self.urls, self.records, self.checkpoints = pages, [], {}, {}

    def run(self, requests=1000):
        return asyncio.run(self._run(requests))

    async def _run(self, requests):
        while len(self.urls) < requests and (request := self.source.next_request()):
            method, url, body, _ = request.submission
            self.urls.append(url)
            sent = reply_of(self.pages, Visit(method, url, {}, body.decode(), 0, 0))
            if sent is RESET:
                self.source.fail(NoReply("network", "reset"))
                continue
            records = await self.source.read(Reply(url, sent.status, sent.body.encode(), read(sent.body, url)))
            self.records |= {record.id: record for record in records}
            self.checkpoints |= self.source.take_checkpoints()
        return self


def requested_urls(pages, **seeds):
    harvest = ScriptedHarvest(pages, QuerySeeds("bird", **seeds), details="false").run()
    return harvest.urls, harvest.source.progress().stop_reason
