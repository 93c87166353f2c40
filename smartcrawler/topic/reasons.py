"""What a site's score rests on, in words."""

from smartcrawler.messages import counted
from smartcrawler.topic.judges import SiteSample
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.vocabulary import Vocabulary

# These choose only the wording.
_ALIKE = 0.6  # the similarity from which a site has many of the topic's words
_CLOSE = 0.25  # the closeness from which its meaning is near
_USES_KEYWORD = 0.3  # the mentions from which a linking site does
_WORDS = 6


def reasons_for(site: SiteSample, keyword: Keyword, vocabulary: Vocabulary) -> list[str]:
    text = site.text
    if text.excluded:
        return [f"its entry page has the excluded term {text.excluded!r}"]
    used = [repr(term.text) for term in keyword.terms if term.stems and term.stems <= text.weights.keys()]
    named = ", ".join(used) or repr(keyword.text)
    reasons = [f"its entry page {'mentions' if text.mentions > _USES_KEYWORD else 'hardly mentions'} {named}"]
    if not text.mentions:
        reasons = [f"its entry page does not mention {named}"]
    if site.relevant_pages and site.pages > 1:
        reasons.append(f"pages on the topic: {site.relevant_pages:,} of {site.pages:,}")
    if words := vocabulary.typical_words(text, _WORDS):
        amount = "many" if vocabulary.similarity(text) >= _ALIKE else "few"
        reasons.append(f"it has {amount} of the topic's words: {', '.join(words)}")
    if text.closeness is not None:
        reasons.append(f"its meaning is {'near' if text.closeness >= _CLOSE else 'far from'} the topic's")
    if text.is_listed:
        reasons.append("a list of links on the topic names it")
    if site.citers:
        on_topic = sum(mentions > _USES_KEYWORD for mentions in site.citers.values())
        reasons.append(f"it is linked from {counted(len(site.citers), 'site')}, {on_topic} of them with the keyword")
    return reasons
