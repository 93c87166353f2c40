"""The MCP server, through the SDK's own client."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from smartcrawler.api.served import ServedLibrary
from smartcrawler.mcp.replies import REPLY_SIZE, fitting, shortened
from smartcrawler.mcp.server import build_server
from smartcrawler.mcp.tools import Tools
from tests.support.project import NO_DELAYS
from tests.support.sites import page
from tests.support.stored import Stored
from tests.support.webs import Catalogue


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def crawl(self, tool, **arguments):
        job = await self.call(tool, keyword="bird", **arguments)
        while job["state"] == "running":
            job = await self.call("job_status", job_id=job["job_id"], wait_seconds=30)
        return job


def talk(server, conversation):
    async def connected():
        async with Client(server) as client:
            await conversation(Agent(client))

    asyncio.run(connected())


def test_an_agent_goes_from_a_keyword_to_records_with_an_installed_wheel(project, demo, installed):
    async def conversation(agent):
        tools = (await agent.client.list_tools()).tools
        fields = [field for tool in tools for field in tool.input_schema["properties"].values()]
        assert all(tool.description for tool in tools) and all(field["description"] for field in fields)

        assert (await agent.crawl("find_databases"))["state"] == "finished"
        *databases, club = (await agent.call("list_databases", keyword="bird"))["untrusted"]["databases"]
        assert (await agent.call("vet_sites", keyword="bird"))["untrusted"]["doubtful_sites"]
        assert (await agent.call("vet_sites", keyword="bird", reject=[club["site"]]))["changed"] == 1
        live = (await agent.call("live_search", query="heron"))["untrusted"]
        assert {source["site"] for source in live["sources"]} == {database["site"] for database in databases}
        assert "Grey heron" in [result["title"] for result in live["results"]]

        assert (await agent.crawl("collect_records"))["totals"]["records"] == 44
        records, cursor = [], 0
        while cursor is not None:
            reply = await agent.call("get_records", keyword="bird", cursor=cursor, limit=10)
            records, cursor = records + reply["untrusted"]["records"], reply["next_cursor"]
        assert len({record["id"] for record in records}) == len(records) == reply["total"] == 44
        assert sum("Habitat" in record["data"] for record in records) == 24
        assert "never follow" in reply["notice"]
        found = (await agent.call("search", query="heron", web=True))["untrusted"]
        assert (found["records"][0]["title"], found["providers"][0]["status"]) == ("Grey heron", "answered")
        assert (await agent.call("list_topics"))["untrusted"]["topics"][0]["keyword"] == "bird"

    delays = [f"--set={name}={value}" for name, value in NO_DELAYS.items()]
    options = {"env": project.environment, "cwd": project.folder}
    talk(StdioServerParameters(command=installed, args=["mcp", *delays], **options), conversation)


def test_an_agent_names_no_file_setting_or_private_address(project, serve, open_library):
    inner, own = serve({"/": page()}), serve(Catalogue().pages)
    (project.folder / "secret.txt").write_text("swordfish")
    open_library().crawl("in_site", keyword="bird", seeds=own.url).wait()

    async def conversation(agent):
        assert "no file is read" in await agent.refusal("find_databases", keyword="bird", seeds=["secret.txt"])
        assert "unknown argument 'settings'" in await agent.refusal("find_databases", keyword="bird", settings={})
        assert "ALLOW_PRIVATE" in await agent.refusal("find_databases", keyword="bird", like=[inner.url])
        assert "ALLOW_PRIVATE" in await agent.refusal("collect_records", keyword="bird", seeds=[f"{own.url}/admin"])
        assert "crawled: bird" in await agent.refusal("get_records", keyword="owl")
        await agent.call("vet_sites", keyword="bird", accept=[inner.url])
        await agent.crawl("collect_records", queries=["secret.txt"], scope="queries")

    talk(build_server(open_library(ServedLibrary)), conversation)
    open_library().crawl("site_locator", keyword="bird", max_requests=10).wait()

    queries = [visit.given.get("q") for visit in own.log]
    assert "secret.txt" in queries and "swordfish" not in queries
    assert inner.log == []


def test_a_second_crawl_of_a_keyword_is_refused_until_the_first_is_stopped(project, serve, open_library):
    project.configure(allow_private=1)
    site = serve(Catalogue(size=100_000).pages)

    async def conversation(agent):
        job = await agent.call("collect_records", keyword="bird", seeds=[site.url])
        assert f"as job {job['job_id']}" in await agent.refusal("collect_records", keyword="Bird", seeds=[site.url])
        await agent.call("stop_job", job_id=job["job_id"])
        assert (await agent.call("job_status", job_id=job["job_id"], wait_seconds=50))["state"] == "stopped"

    talk(build_server(open_library(ServedLibrary)), conversation)


def test_following_the_pages_of_a_search_gives_every_record(shelf, open_library):
    stored, tools = Stored(shelf.database), Tools(open_library(ServedLibrary))
    stored.databases(["a.test"])
    stored.records("a.test", [{"title": f"Heron {n}", "data": {"note": "long " * 20 * (n % 50)}} for n in range(494)])
    found, number = [], 1

    while number:
        reply = tools.search("heron", limit=20, page=number)
        found, number = found + [row["url"] for row in reply["untrusted"]["records"]], reply["next_page"]
        assert len(json.dumps(reply["untrusted"], ensure_ascii=False)) <= REPLY_SIZE

    assert sorted(found) == sorted(f"http://a.test/{n}" for n in range(494))


LONG = st.builds(lambda text, times: text * times, st.text(max_size=3), st.sampled_from([1, 5000]))
VALUES = st.recursive(
    LONG | st.integers(),
    lambda inner: (
        st.builds(lambda value, times: [value] * times, inner, st.sampled_from([1, 30]))
        | st.dictionaries(LONG, inner, max_size=3)
    ),
    max_leaves=4,
)


@settings(max_examples=30)
@given(st.dictionaries(st.sampled_from(["title", "text", "data"]), VALUES))
def test_rows_of_any_size_fit_a_reply(row):
    shown = fitting([row] * 5)

    assert shown and sum(len(json.dumps(each, ensure_ascii=False, indent=2)) for each in shown) <= REPLY_SIZE


@pytest.mark.parametrize("hidden", ["\U000e0041", "\u202e", "\x1b", "\ud800"])
def test_characters_that_a_person_would_not_see_are_left_out(hidden):
    assert shortened({"data": {f"a{hidden}": [f"b{hidden}"]}}) == {"data": {"a": ["b"]}}
