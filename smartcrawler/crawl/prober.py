"""Sending the trial queries that the frontier asks for, and storing what they show."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from scrapy.http import Response

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.responses import as_reply, as_request
from smartcrawler.crawl.task import Work
from smartcrawler.forms.model import Form, Submission
from smartcrawler.harvest.listing import SourceRequest
from smartcrawler.harvest.probe import Answered, Probe, Trial
from smartcrawler.items import Row
from smartcrawler.middlewares.refusals import Blocked, explain
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate
from smartcrawler.ranking.events import Candidate, ProbeResult
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.store.state.forms import fresh_replies, page_of, stored_forms

# A page that is not kept is fetched again for its probe.
_MAX_KEPT_PAGES = 300
_MAX_KEPT_CHARACTERS = 300_000  # characters of markup
_UTF_8 = {"content-type": "text/html; charset=utf-8"}


@dataclass
class _Subject:
    """A form whose probe has yet to end."""

    form: Form
    markup: str | None = None
    probe: Probe | None = None
    requests: int = 0


class Prober:
    """Runs the probes that the frontier chooses, and reports each one's result as an event."""

    def __init__(self, context: CrawlContext, frontier: Frontier, apply: Callable[[ProbeResult], None]) -> None:
        self.context, self.frontier, self._apply = context, frontier, apply
        self._subjects: dict[str, _Subject] = {}

    def keep(self, key: str, form: Form, page: Page | None) -> None:
        """Keep a form that has just been seen, with its page and its fresh tokens, if it awaits a probe."""
        site = self.frontier.sites.get(locate(form.url).site)
        if site and site.exploration and key in site.exploration.probes and key not in self._subjects:
            is_small = page and len(page.source) <= _MAX_KEPT_CHARACTERS
            self._subjects[key] = _Subject(form, page.source if page and is_small else None)
            if len(self._subjects) > _MAX_KEPT_PAGES:
                del self._subjects[next(key for key, each in self._subjects.items() if not each.requests)]

    def start(self, candidate: Candidate) -> Work | None:
        """Return the work for a taken probe's next request, or None if the probe ends without one."""
        subject = self._subjects.get(candidate.form) or self._stored(candidate)
        if subject is None or self.context.is_skipped(locate(subject.form.action).site):
            self.end(candidate, Trial())
            return None
        if self.context.recipes.skips_form(subject.form):
            self.end(candidate, Trial(reason="your recipe skips it"))
            return None
        if self.context.robots.forbids(subject.form.submit("query").url):
            self.end(candidate, Trial(reason="robots.txt forbids a trial query"))
            return None
        if subject.markup and not subject.probe:
            self.begin(candidate, subject, Page(locate(subject.form.url), subject.markup.encode(), _UTF_8))
        asked = subject.probe and subject.probe.next_request()
        return _ProbeCall(self, candidate, subject, asked or SourceRequest(Submission("GET", subject.form.url)))

    def begin(self, candidate: Candidate, subject: _Subject, page: Page) -> None:
        site = self.frontier.sites[candidate.address.site]
        words = self.frontier.locator.words_on(site)
        linked = self.frontier.explorer.open(site).known
        is_likely = site.forms.role_of(site.forms.by_id[candidate.form]) == "database"
        subject.probe = Probe(subject.form, page, words, linked, is_likely=is_likely, is_general=site.is_general)

    def end(self, candidate: Candidate, trial: Trial) -> None:
        subject, recorder = self._subjects.pop(candidate.form, None), self.context.recorder
        self.context.crawler.stats.inc_value(f"probes/{trial.role or 'undecided'}")
        if trial.role:
            recorder.trial(candidate.form, trial)
        for answered in subject.probe.reusable if subject and subject.probe else ():
            recorder.probe_reply(candidate.form, answered)
        requests = subject.requests if subject else 0
        self._apply(ProbeResult(candidate.address.site, candidate.form, requests, trial.role, trial.reason))
        self.context.wake.set()

    def store_waiting(self) -> None:
        """Store the pages of the waiting GET probes for a resumed crawl. A POST form's tokens would expire."""
        for key, subject in self._subjects.items():
            site, url = self.frontier.sites[locate(subject.form.url).site], subject.form.url
            if subject.markup and subject.form.method == "GET" and self.frontier.explorer.best_probe(site):
                reply = Reply(url, 200, subject.markup.encode(), None, headers=_UTF_8)
                self.context.recorder.probe_reply(page_of(key), Answered("", Submission("GET", url), reply))

    def _stored(self, candidate: Candidate) -> _Subject | None:
        """Load a form that an earlier run or another worker has seen, with its page if that was kept."""
        database, topic = self.context.database, self.context.topic.id
        for entry in stored_forms(database, topic, [candidate.address.site]):
            if entry.key == candidate.form and entry.is_live:
                kept = (reply.body.decode() for reply in fresh_replies(database, topic, page_of(entry.key)).values())
                return self._subjects.setdefault(entry.key, _Subject(entry.form, next(kept, None)))
        return None


class _ProbeCall(Work):
    """A trial query, or the request for the form's page that has to come before it."""

    def __init__(self, prober: Prober, candidate: Candidate, subject: _Subject, asked: SourceRequest) -> None:
        super().__init__(as_request(asked), prober.context.slots.of(locate(asked.submission.url).site))
        self._prober, self._candidate, self._subject, self._asked = prober, candidate, subject, asked

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        subject, reply = self._subject, as_reply(self._asked, response)
        subject.requests += 1
        if subject.probe:
            await subject.probe.read(reply)
        elif reply.page and not reply.problem():
            self._prober.begin(self._candidate, subject, reply.page)
        return
        yield

    def finish(self) -> None:
        probe = self._subject.probe
        if probe and probe.next_request():
            self.put_back()
        else:
            self._prober.end(self._candidate, probe.trial if probe else Trial())

    def fail(self, error: BaseException) -> None:
        self._subject.requests += not isinstance(error, Blocked)
        if self._subject.probe:
            self._subject.probe.fail(explain(error))
        self.finish()

    def put_back(self) -> None:
        self._prober.frontier.put_back(self._candidate)

    def abandon(self, error: BaseException) -> None:
        self._prober.frontier.drop(self._candidate)
