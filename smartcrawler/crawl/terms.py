"""Looking up a keyword's synonyms, narrower terms and translations, before a crawl searches for them."""

import logging
from urllib.parse import urlencode

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.provider_client import api_request
from smartcrawler.middlewares.refusals import explain, is_own_fault
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import is_unspaced
from smartcrawler.providers.base import ProviderError
from smartcrawler.providers.wikidata import Wikidata
from smartcrawler.store.state.topics import keyword_of, store_terms

logger = logging.getLogger(__name__)

# All guessed.
_MAX_SYNONYMS = 4
_MAX_NARROWER = 20
_MIN_LETTERS = 5  # a shorter synonym or translation is often another word too, as "ave" and "sol" are


async def look_up_terms(context: CrawlContext) -> None:
    """Ask Wikidata, if it is among the providers, and store its terms. If it fails, those of an earlier run stay."""
    wikidata = next((each for each in context.config.build_providers() if isinstance(each, Wikidata)), None)
    if wikidata is None or context.config.provider_calls == 0:
        return
    context.guard.trusted.add(locate(wikidata.url).site)
    body = urlencode(wikidata.terms_parameters(context.keyword.text))  # too long for a URL
    request = api_request(wikidata, wikidata.url).replace(method="POST", body=body)
    request.headers["Content-Type"] = "application/x-www-form-urlencoded"
    try:
        response = await context.crawler.engine.download_async(request)
        terms = wikidata.parse(response.status, response.body, wikidata.terms)
    except Exception as error:
        if is_own_fault(error) and not isinstance(error, ProviderError):
            raise
        problem = str(error) if isinstance(error, ProviderError) else explain(error)
        logger.warning("Going on without other terms from Wikidata: %s", problem)
        return
    names, synonyms, narrower = (list(filter(_is_usable, terms[each])) for each in ("name", "synonym", "narrower"))
    store_terms(
        context.database,
        context.topic.id,
        english=next(iter(terms["english"]), ""),
        synonyms=list(dict.fromkeys(names + synonyms[:_MAX_SYNONYMS])),
        narrower=narrower[:_MAX_NARROWER],
    )
    context.keyword = keyword = keyword_of(context.database, context.topic)
    if found := [term.text for term in keyword.terms[1:]] + list(keyword.found.narrower):
        logger.info("Also searching for %s. To leave one out, give it in strike", ", ".join(found))


def _is_usable(term: str) -> bool:
    return is_unspaced(term) or sum(map(str.isalpha, term)) >= _MIN_LETTERS
