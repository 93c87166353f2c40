"""Whether each source of the simulated web says truly that all its records are in, given budget to finish."""

import asyncio
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.shared import SHARED, command_line
from benchmarks.simulation import PROFILES, in_parallel

sys.path.insert(0, str(SHARED / "simweb"))
from simweb import proxy, score
from simweb.web import Web
from surfacing import form_pages

BUDGET = 4000
NOTHING_LEFT = ("complete", "exhausted", "no_results")


async def endings(topic_number: int) -> list[tuple[str, int, int]]:
    """Each database's stop reason, its records and its true size."""
    web = Web(SHARED / "simweb/articles.jsonl.xz", PROFILES["default"], SHARED / "forms/forms.jsonl.xz", 1)
    topic = web.profile.topics[topic_number]
    seeds = form_pages(web, topic)
    with tempfile.TemporaryDirectory() as folder:
        feed = Path(folder, "forms.jsonl")
        command = command_line(
            f"crawl surface -a keyword={{keyword}} -a seeds={','.join(seeds.values())} -a max_requests={{budget}}",
            f"-a details=false -a kinds=form --nolog -s SMARTCRAWLER_PROVIDERS=none -O {feed}",
        )
        async with await proxy.start(web, None) as server:
            await score.run(web, proxy.address(server), topic, command, BUDGET, 600)
        forms = [row for row in map(json.loads, feed.read_text().splitlines()) if row["stop_reason"]]
    sizes = {host.removeprefix("www."): len(web.hidden(web.sites[host]).records) for host in seeds}
    leads = {form["site"]: form for form in sorted(forms, key=lambda form: form["records"]) if form["site"] in sizes}
    return [(form["stop_reason"], form["records"], sizes[site]) for site, form in leads.items()]


def of_topic(number: int) -> list[tuple[str, int, int]]:
    return asyncio.run(endings(number))


if __name__ == "__main__":
    found = [ending for topic in in_parallel(of_topic, [(number,) for number in range(4)]) for ending in topic]
    untrue = [ending for ending in found if ending[0] in NOTHING_LEFT and ending[1] < 0.98 * ending[2]]
    print(dict(Counter(reason for reason, _, _ in found)))
    print(f"{len(untrue)} of {len(found)} lack over 2% of their records and do not say so: {untrue}")
