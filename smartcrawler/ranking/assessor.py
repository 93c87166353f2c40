"""Learning what the topic is, and having each site judged by that."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from smartcrawler.pages.links import Link
from smartcrawler.ranking.events import FetchResult
from smartcrawler.ranking.site import Site
from smartcrawler.topic.judges import Judge, SiteSample, odds_by_text
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.meaning import Kin, Meaning, TopicEmbedding
from smartcrawler.topic.reasons import reasons_for
from smartcrawler.topic.sample import ENOUGH_WORDS, Sample, Text, Verdict
from smartcrawler.topic.vocabulary import Vocabulary

# Set by hand against the harvest benchmark.
_MAX_CITERS = 30  # linking sites that count towards a site's relevance
_MIN_KIN, _MAX_KIN = 3, 25  # the clearest sites, with which the others are compared
_KIN_GROWTH = 1.2  # by which the sites have to grow before those are chosen again
_AFFINITY_SCALE = 10
_SHORT_TEXT = 50  # content words, beyond which each of the topic's own words counts for less
_MIN_SITES_IN_LIST = 5  # a page whose body links to this many sites is a list of links
_MIN_LIST_TITLE_SCORE = 0.25  # a title with this score has a whole term of the topic


class Assessor:
    """Keeps the vocabulary and the topic's meaning, and gathers what each site is judged by."""

    def __init__(self, keyword: Keyword, judge: Judge, verdicts: Mapping[str, Verdict]) -> None:
        self.vocabulary = Vocabulary(keyword)
        self.meaning: Meaning | None = None
        self.own_words: dict[str, float] = {}
        """The words that are known to belong to the topic, each with its affinity."""
        self._kin: Kin | None = None
        self._kin_of = 0
        """From how many texts it was learned."""
        self._keyword, self._judge = keyword, judge
        self._judged = [(verdict.is_accepted, verdict.embedding) for verdict in verdicts.values() if verdict.embedding]
        for name, verdict in verdicts.items():
            if verdict.weights:
                self.vocabulary.observe(name, Text(dict(verdict.weights), verdict=verdict.is_accepted))
        if about := keyword.description.about:
            sample = Sample.of_text(keyword, "", about)
            self.vocabulary.observe("", Text(Text.of(sample, keyword).weights, verdict=True), sample.words)

    def take_embedding(self, topic: TopicEmbedding, sites: Iterable[Site]) -> None:
        self.meaning, self._kin, self._kin_of = Meaning(topic, self._judged), None, 0
        for site in sites:
            if site.text:
                self.observe(site, site.text)

    def learn_kin(self, sites: Iterable[Site]) -> None:
        """Learn anew from the clearest sites, if many have been read since. Only a site's own text makes it one."""
        texts = {
            site.text: site.text.embedding
            for site in sites
            if site.text and site.text.closeness and site.text.embedding
        }
        if len(texts) < _KIN_GROWTH * self._kin_of:
            return
        clear = (text for text in texts if (odds_by_text(text) > 0 if text.verdict is None else text.verdict))
        clearest = sorted(clear, key=odds_by_text, reverse=True)[:_MAX_KIN]
        if _MIN_KIN <= len(clearest) < len(texts):
            self._kin, self._kin_of = Kin([texts[text] for text in clearest], list(texts.values())), len(texts)
            for text, embedding in texts.items():
                text.kinship = self._kin.kinship(embedding)

    def text_of(self, sample: Sample) -> Text:
        text = Text.of(sample, self._keyword)
        own = sorted((word for word in sample.words if word in self.own_words), key=lambda word: -self.own_words[word])
        if own and not sample.excluded:
            text.own_words = tuple(own)
            total = sum(self.own_words[word] * sample.words[word] for word in own)
            text.affinity = math.log1p(_AFFINITY_SCALE * total * min(1, _SHORT_TEXT / sum(sample.words.values())))
        return text

    def read(self, site: Site, result: FetchResult) -> bool:
        """Make this page the site's text, if it is the first, adds to a thin one or is a better way in."""
        earlier = site.text
        if earlier and not site.is_undecided and (result.kind != "entry" or result.score <= earlier.score):
            return False
        words = (site.thin_words or Counter()) + Counter(result.terms)
        site.thin_words = words if words.total() < ENOUGH_WORDS else None
        score, excluded = max(result.score, earlier.score if earlier else 0.0), result.excluded
        is_thin = sum(result.terms.values()) < ENOUGH_WORDS
        embedding = (earlier.embedding if earlier and (is_thin or not result.embedding) else None) or result.embedding
        site.text = self.text_of(Sample(words, score, result.phrases, excluded, embedding))
        self.observe(site, site.text, words)
        return True

    def observe(self, site: Site, text: Text, words: Iterable[str] = ()) -> None:
        text.is_listed, text.verdict = site.is_listed, site.verdict
        text.closeness = self.meaning.closeness(text.embedding) if self.meaning else None
        text.kinship = self._kin.kinship(text.embedding) if self._kin and text.closeness and text.embedding else 0.0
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
        reasons = reasons_for(self.sample_of(site, site.text), self._keyword, self.vocabulary)
        described = ["a registry's description of it counts with its entry page"] * bool(site.description)
        return ["it is a general catalogue"] * site.is_general + reasons + described

    def _listed_on(self, page: FetchResult, outer: list[Link]) -> Collection[str]:
        """The sites that a page names, if it is a list of links with the topic in its title."""
        named = {link.address.site for link in outer if link.kind == "body"}
        is_list = len(named) >= _MIN_SITES_IN_LIST and page.score > 0
        return named if is_list and self._keyword.score(page.title, "") >= _MIN_LIST_TITLE_SCORE else ()
