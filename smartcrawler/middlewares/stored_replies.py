"""Answers a request whose reply an earlier run has stored."""

from scrapy import Request
from scrapy.http import Response


class StoredReplyMiddleware:
    """Acts on the requests whose meta has 'stored_reply'. They pass robots.txt, and cost no budget."""

    def process_request(self, request: Request) -> Response | None:
        reply: Response | None = request.meta.pop("stored_reply", None)
        return reply
