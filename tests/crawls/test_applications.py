"""Script applications: the browser learns their requests, and plain ones do the harvest."""

import json

import pytest

from tests.support.repository import Repository
from tests.support.sites import BIRD_TEXT, Reply, as_json, page

BOOKS = Repository(size=130)
SHOW = "const show = hits => results.innerHTML = hits.slice(0, 10).map(hit => `<li>${hit.title} by ${hit.creator}`).join('') || 'No results';"
POST = "const post = (url, body, headers) => fetch(url, {method: 'POST', body: JSON.stringify(body), headers}).then(reply => reply.json());"
BOX = '<input id="box" type="search">'


def application(markup, script):
    return page("Bird library", f'{BIRD_TEXT}{markup}<ul id="results"></ul><script>{SHOW}{POST}{script}</script>')


def outcome(crawl):
    return [(row["protocol"], row["records"], row["stop_reason"]) for row in crawl.rows("form") if row["searchable"]]


def test_a_capped_api_is_split_by_its_facet_and_nothing_else_is_posted(chromium, project, serve):
    def search(visit):
        asked = json.loads(visit.body)
        found = BOOKS.matching(f"{asked['q']} {asked.get('filter', '').partition(':')[2]}")
        counts = {each["creator"]: sum(b["creator"] == each["creator"] for b in found) for each in found}
        return as_json(
            {
                "hits": found[:50][asked["offset"] :][: asked["limit"]],
                "total": len(found),
                "facets": {"creator": counts},
            }
        )

    script = """
        const search = filter => post('/api/search', {q: box.value, offset: 0, limit: 10, filter}).then(reply => show(reply.hits));
        box.oninput = () => { search(); post('/api/search/log', {q: box.value, page: 1}) };
        facet.onclick = () => search('creator:Gould');
        search();
        post('/graphql', {query: 'mutation { visit }'});
        post('/api/hits', {page: location.pathname});
        navigator.sendBeacon('/api/search', JSON.stringify({q: 'beacon', offset: 0}));
        fetch('/api/search', {method: 'DELETE'});
    """
    site = serve({"/": application(f'{BOX}<label id="facet">Gould (44)</label>', script), "/api/search": search})

    crawl = project.crawl("surface", seeds=site.url)

    assert outcome(crawl) == [("json", 130, "complete")]
    assert set(site.paths) == {"/", "/api/search"}
    assert not any("beacon" in visit.body for visit in site.log)
    assert len(site.paths) < 12


def test_a_box_in_a_closed_dialog_is_tried_and_its_token_renewed(chromium, project, serve):
    tokens = ["first-token"]

    def search(visit):
        if visit.headers.get("x-csrf-token") != tokens[-1]:
            return as_json({}, 403)
        asked = json.loads(visit.body)["variables"]
        found = BOOKS.matching(asked["q"])
        return as_json({"data": {"books": {"total": len(found), "items": found[asked["offset"] :][:20]}}})

    script = """
        opener_.onclick = () => dialog.showModal();
        const query = 'query ($q: String, $offset: Int) { books(q: $q, offset: $offset) { total } }';
        box.onkeyup = () => post('/graphql', {query, variables: {q: box.value, offset: 0}}, {'X-CSRF-Token': document.cookie.slice(5)});
    """
    home = application(
        f'<button id="opener_" aria-label="Search">🔍</button><dialog id="dialog">{BOX}</dialog>', script
    )
    site = serve({"/": lambda visit: Reply(home, headers={"Set-Cookie": f"csrf={tokens[-1]}"}), "/graphql": search})
    project.crawl("in_site", seeds=site.url)
    tokens.append("second-token")

    assert outcome(project.crawl("surface")) == [("json", 130, "complete")]


@pytest.mark.parametrize("kind", ["loaded", "inline"])
def test_a_page_that_searches_by_itself_gives_its_records(kind, chromium, project, serve):
    books = Repository(size=12).matching()
    index = (
        "fetch('/index.json').then(reply => reply.json())"
        if kind == "loaded"
        else f"Promise.resolve({json.dumps(books)})"
    )
    script = f"const index = {index}; box.oninput = async () => show((await index).filter(b => b.title.toLowerCase().includes(box.value.toLowerCase())))"
    site = serve({"/": application(BOX, script), "/index.json": as_json(books)})

    crawl = project.crawl("surface", seeds=site.url, queries="heron,wren", max_requests=7)

    assert len(crawl.rows("record")) == 12
    assert outcome(crawl)[0][0] == ("json" if kind == "loaded" else "html")
