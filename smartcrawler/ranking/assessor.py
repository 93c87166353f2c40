"""Learning what the topic is, and having each site judged by that."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from smartcrawler.pages.links import Link
from smartcrawler.ranking.events import FetchResult
from smartcrawler.ranking.site import Site
from smartcrawler.topic.judges import Judge, SiteSample
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.meaning import Meaning, TopicEmbedding
from smartcrawler.topic.reasons import reasons_for
from smartcrawler.topic.sample import ENOUGH_WORDS, Sample, Text, Verdict
from smartcrawler.topic.vocabulary import Vocabulary

# Set by hand against the harvest benchmark.
_MAX_CITERS = 30  # linking sites that count towards a site's relevance
_MIN_SITES_IN_LIST = 5  # a page whose body links to this many sites is a list of links
_MIN_LIST_TITLE_SCORE = 0.25  # a title with this score has a whole term of the topic


class Assessor:
    """Keeps the vocabulary and the topic's meaning, and gathers what each site is judged by."""

    def __init__(self, keyword: Keyword, judge: Judge, verdicts: Mapping[str, Verdict]) -> None:
        self.vocabulary = Vocabulary(keyword)
        self.meaning: Meaning | None = None
        self._keyword, self._judge = keyword, judge
        self._judged = [(verdict.is_accepted, verdict.embedding) for verdict in verdicts.values() if verdict.embedding]
        for name, verdict in verdicts.items():
            if verdict.weights:
                self.vocabulary.observe(name, Text(dict(verdict.weights), verdict=verdict.is_accepted))
        if about := keyword.description.about:
            sample = Sample.of_text(keyword, "", about)
            self.vocabulary.observe("", Text(Text.of(sample, keyword).weights, verdict=True), sample.words)

    def take_embedding(self, topic: TopicEmbedding) -> None:
        self.meaning = Meaning(topic, self._judged)

    def read(self, site: Site, result: FetchResult) -> bool:
        """Make this page the site's text, if it is the first, adds to a thin one or is a better way in."""
        earlier = site.text
        if earlier and not site.is_undecided and (result.kind != "entry" or result.score <= earlier.score):
            return False
        words = (site.thin_words or Counter()) + Counter(result.terms)
        site.thin_words = words if words.total() < ENOUGH_WORDS else None
        score, excluded = max(result.score, earlier.score if earlier else 0.0), result.excluded
        embedding = result.embedding or (earlier.embedding if earlier else None)
        site.text = Text.of(Sample(words, score, result.phrases, excluded, embedding), self._keyword)
        self.observe(site, site.text, words)
        return True

    def observe(self, site: Site, text: Text, words: Iterable[str] = ()) -> None:
        text.is_listed, text.verdict = site.is_listed, site.verdict
        text.closeness = self.meaning.closeness(text.embedding) if self.meaning else None
        self.vocabulary.observe(site.name, text, words)

    def note_links(self, citer: Site, page: FetchResult, sites: Mapping[str, Site]) -> None:
        """Take a page's links as evidence about the known sites that they lead to."""
        outer = [link for link in page.links if link.address.site != citer.name]
        listed = self._listed_on(page, outer)
        mentions = citer.text.mentions if citer.text else page.score
        for site in filter(None, (sites.get(link.address.site) for link in outer)):
            if len(site.citers) < _MAX_CITERS:
                site.citers[citer.name] = mentions
            if site.name in listed and not site.is_listed:
                site.is_listed = True
                if site.text:
                    self.observe(site, site.text)

    def sample_of(self, site: Site, text: Text) -> SiteSample:
        return SiteSample(site.name, text, site.pages, site.relevant_pages, site.citers)

    def score(self, site: Site, text: Text) -> float:
        return self._judge.relevance(self.sample_of(site, text), self.vocabulary)

    def reasons(self, site: Site) -> list[str]:
        if site.text is None:
            return [f"it was not read: {site.detail}"] if site.detail else []
        return reasons_for(self.sample_of(site, site.text), self._keyword, self.vocabulary)

    def _listed_on(self, page: FetchResult, outer: list[Link]) -> Collection[str]:
        """The sites that a page names, if it is a list of links with the topic in its title."""
        named = {link.address.site for link in outer if link.kind == "body"}
        is_list = len(named) >= _MIN_SITES_IN_LIST and page.score > 0
        return named if is_list and self._keyword.score(page.title, "") >= _MIN_LIST_TITLE_SCORE else ()
