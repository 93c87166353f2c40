"""Answers a request whose reply an earlier run has stored."""

from scrapy import Request
from scrapy.http import Response


class StoredReplyMiddleware:
    """Answers a request with the 'stored_reply' in its meta. It still passes robots.txt, but costs no budget."""

    def process_request(self, request: Request) -> Response | None:
        reply: Response | None = request.meta.pop("stored_reply", None)
        return reply
