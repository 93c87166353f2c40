import re

import pytest

from tests.support.webs import library

WHOLE = {"max_pages": 1000, "max_depth": 50, "probe": "false"}


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_resume_needs_no_replay_unless_its_snapshot_is_damaged(project, serve, is_damaged):
    sites = [serve(library(200, number)) for number in range(3)]
    seeds = " ".join(site.url for site in sites)
    project.crawl("in_site", seeds=seeds, max_requests=540, **WHOLE)
    if is_damaged:
        project.sql("UPDATE snapshots SET state = substr(state, 1, 100)")

    resumed = project.crawl("in_site", "-L", "INFO", seeds=seeds, resume="true", **WHOLE)

    assert bool(re.search(r"'journal/replayed': 5\d\d", resumed.err)) == ("journal/" in resumed.err) == is_damaged
    assert resumed.urls("page") == sorted(site.url + path for site in sites for path in site.paths)
    assert [resumed.site(site)["pages"] for site in sites] == [201] * 3
