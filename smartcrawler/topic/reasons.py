"""What a site's score rests on, in words."""

from smartcrawler.messages import counted
from smartcrawler.topic.judges import SiteSample
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.vocabulary import Vocabulary

# These thresholds choose only the wording, and change no score.
_HIGH_SIMILARITY = 0.6  # the similarity from which a site has many of the topic's words
_HIGH_CLOSENESS = 0.25  # the closeness from which its meaning is near
_MIN_MENTIONS = 0.3  # the mentions above which a text counts as using the keyword
_MAX_WORDS_SHOWN = 6


def reasons_for(site: SiteSample, keyword: Keyword, vocabulary: Vocabulary) -> list[str]:
    text = site.text
    if text.excluded:
        return [f"its entry page has the excluded term {text.excluded!r}"]
    used = [repr(term.text) for term in keyword.terms if term.stems and term.stems <= text.weights.keys()]
    named = ", ".join(used) or repr(keyword.text)
    reasons = [f"its entry page {'mentions' if text.mentions > _MIN_MENTIONS else 'hardly mentions'} {named}"]
    if not text.mentions:
        reasons = [f"its entry page does not mention {named}"]
    if site.relevant_pages and site.pages > 1:
        reasons.append(f"pages on the topic: {site.relevant_pages:,} of {site.pages:,}")
    if words := vocabulary.typical_words(text, _MAX_WORDS_SHOWN):
        amount = "many" if vocabulary.similarity(text) >= _HIGH_SIMILARITY else "few"
        reasons.append(f"it has {amount} of the topic's words: {', '.join(words)}")
    if text.own_words:
        reasons.append(f"it uses terms of the topic: {', '.join(text.own_words[:_MAX_WORDS_SHOWN])}")
    if near := text.closeness:
        if near.to_topic < _HIGH_CLOSENESS:
            reasons.append("its meaning is far from the topic's")
        else:
            reasons.append("its meaning is near the topic's" + (", but nearer to other subjects" * (near.margin < 0)))
    if text.is_listed:
        reasons.append("a list of links on the topic names it")
    if site.citers:
        on_topic = sum(mentions > _MIN_MENTIONS for mentions in site.citers.values())
        reasons.append(f"it is linked from {counted(len(site.citers), 'site')}, {on_topic} of them with the keyword")
    return reasons
