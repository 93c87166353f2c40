"""The WordPress REST API."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from smartcrawler.forms.detection import speaks_of_a_collection
from smartcrawler.forms.model import PLACEHOLDER, Form, Submission
from smartcrawler.forms.parameters import with_parameters
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.platforms.json.hits import objects_in, parse_json, whole_number
from smartcrawler.harvest.platforms.protocols.dialect import Description, Dialect, Document, endpoint, not_its_own
from smartcrawler.harvest.platforms.protocols.records import record_of
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.fields import Pair, plain
from smartcrawler.harvest.records.record import Result, Total
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate, parameters, resolve

_ROUTE = re.compile(r"(.*?(?:/wp-json|[?&]rest_route=))(?:/|%2F|$)(?:wp(?:/|%2F)v2(?:/|%2F)([\w-]+))?", re.I)
_FILTERS = ("author", "categories", "tags", "after", "before")
_TIME_ZONES = timedelta(days=1)  # since it compares dates in the site's own


def detect(document: Document) -> Description | None:
    """The list of types gives the posts, and each type that the site shows an archive of."""
    route, answer = _ROUTE.match(document.url), document.json
    if route is None or answer is None or document.reply.status != 200:
        return None
    root, collection = route.groups()
    if collection is None:
        return Description(links=[Link(locate(f"{root}/wp/v2/types"), kind="endpoint")])
    if collection != "types":
        return Description([_form(document, root, f"wp/v2/{collection}")] if isinstance(answer, list) else [])
    kinds = objects_in(list(answer.values())) if isinstance(answer, dict) else []
    listed = (
        kind for kind in kinds if (kind.get("slug") == "post" or kind.get("has_archive")) and kind.get("rest_base")
    )
    return Description([_form(document, root, f"{k.get('rest_namespace', 'wp/v2')}/{k['rest_base']}") for k in listed])


def _form(document: Document, root: str, route: str) -> Form:
    url = f"{root}/{route}{'&' if '?' in root else '?'}search={PLACEHOLDER}"
    form = endpoint("wordpress", document, url, criteria=_FILTERS)
    form.collection, form.role = route, "database" if speaks_of_a_collection(route) else "site_search"
    return form


class WordPress(Dialect):
    page_sizes = (100, 20)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self.lists_changes = True

    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        """In the usual order, by date, posts of one second change places from page to page."""
        asked = {"per_page": str(self._page_sizes[0]), "page": "1", "_embed": "author,wp:term", **values}
        asked |= {} if query else {"orderby": "id", "order": "asc"}
        asked |= {"modified_after": f"{since - _TIME_ZONES:%Y-%m-%dT%H:%M:%S}"} if since else {}
        return with_parameters(self.form.submit(query), asked)

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        posts = parse_json(reply.body)
        if isinstance(posts, dict) and posts.get("code") == "rest_post_invalid_page_number":
            posts = []
        if not isinstance(posts, list):
            raise not_its_own(reply, "a list of posts")
        results = list(map(_result, objects_in(posts)))
        total, pages = (whole_number(reply.headers.get(name)) for name in ("x-wp-total", "x-wp-totalpages"))
        page = int(parameters(request.url)["page"])
        goes_on = bool(results) if pages is None else page < pages
        following = [with_parameters(request, {"page": str(page + 1)})] if goes_on else []
        return ResultPage(results, None if total is None else Total(total), Turn(following, is_stated=True))


def _result(post: dict[str, Any]) -> Result:
    address = resolve(str(post.get("link", "")), "about:blank")
    return record_of(_values(post), str(post.get("id", "")), address, sent=post)


def _values(post: dict[str, Any]) -> Iterator[Pair]:
    """What a person reads of a post, with names in place of the ids of its author and its terms."""

    def text(name: str) -> str:
        return plain(post[name].get("rendered")) if isinstance(post.get(name), dict) else ""

    embedded = next(iter(objects_in([post.get("_embedded")])), {})
    yield from (("title", text("title")), ("date", plain(post.get("date"))), ("modified", plain(post.get("modified"))))
    yield from (("author", plain(author.get("name"))) for author in objects_in(embedded.get("author")))
    for terms in embedded.get("wp:term") or ():
        yield from ((str(term.get("taxonomy", "term")), plain(term.get("name"))) for term in objects_in(terms))
    yield "content", text("content") or text("excerpt")
    for custom in objects_in([post.get("acf"), post.get("meta")]):
        yield from ((name, value) for name, value in custom.items() if not name.startswith("_"))
