"""Surfaces a site's form from scripted replies, without any HTTP."""

import random

from smartcrawler.surfacing.html.result_lists import Source
from smartcrawler.surfacing.queries.planner import QuerySeeds
from tests.support.reading import forms_in, read
from tests.support.sites import Visit, reply_of

HOME = "http://museum.test/"


def requested_urls(pages, **seeds):
    random.seed(1)  # for the nonsense queries
    [form] = forms_in(pages["/"], HOME)
    source, urls = Source("form", form, QuerySeeds("bird", **seeds), set()), []
    while planned := source.next_task():
        urls.append(url := planned[1].submission.url)
        source.take(planned[1], read(reply_of(pages, Visit("GET", url, {}, "", 0, 0)).body, url))
    return urls, source.stop_reason
