"""Caches the files that some providers search, such as a registry's list, in the user's cache folder."""

import asyncio
import hashlib
import logging
import os
import time
from pathlib import Path

from platformdirs import user_cache_path
from scrapy import Request
from scrapy.http import Response

logger = logging.getLogger(__name__)

_FRESH_SECONDS = 30 * 86_400


class KeptFilesMiddleware:
    """Caches the replies to requests whose meta has 'keep_if', a test of the body. A failure gets the stale copy."""

    async def process_request(self, request: Request) -> Response | None:
        return await asyncio.to_thread(_kept_copy, request, _FRESH_SECONDS) if "keep_if" in request.meta else None

    def process_response(self, request: Request, response: Response) -> Response:
        if "keep_if" not in request.meta or "cached" in response.flags or "Location" in response.headers:
            return response
        if response.status != 200 or not request.meta["keep_if"](response.body):
            return _kept_copy(request) or response
        file = _file_of(request)
        draft = file.with_suffix(f".{os.getpid()}")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(response.body)
            draft.replace(file)
        except OSError as error:
            logger.warning("Cannot keep %s in %s: %s", request.url, file.parent, error.strerror)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        return _kept_copy(request) if "keep_if" in request.meta else None


def _file_of(request: Request) -> Path:
    first_url = request.meta.get("redirect_urls", [request.url])[0]
    return user_cache_path("smartcrawler") / hashlib.blake2b(first_url.encode(), digest_size=8).hexdigest()


def _kept_copy(request: Request, max_age: float = float("inf")) -> Response | None:
    file = _file_of(request)
    try:
        body = file.read_bytes() if time.time() - file.stat().st_mtime < max_age else None
    except OSError:
        return None
    is_usable = body is not None and request.meta["keep_if"](body)
    return Response(request.url, body=body or b"", flags=["cached"]) if is_usable else None
