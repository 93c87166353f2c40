"""Which embedding model a run judges sites with, if any."""

import logging

from smartcrawler.encoder import DEFAULT_MODEL, Encoder
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.options.config import Config
from smartcrawler.store.state.runs import Role

logger = logging.getLogger(__name__)


def choose_encoder(config: Config, role: Role, keyword: str) -> Encoder | None:
    """The model that the user has named, which must load. Otherwise the default, if it suits and can be had."""
    if role not in ("locate", "explore") or config.embedding_model == "none":
        return None
    if config.embedding_model:
        return Encoder(config.embedding_model)
    if role != "locate" or config.language != "en" or not keyword.isascii():
        return None
    try:
        # A crawl that keeps to the user's own search engine and seeds does not call on the hub either.
        return Encoder(DEFAULT_MODEL, may_download=any(provider.is_public for provider in config.build_providers()))
    except SmartCrawlerError as error:
        logger.info("Judging sites by words alone: %s. SMARTCRAWLER_EMBEDDING_MODEL names one, or none", error)
        return None
