"""What is done when an endpoint's list does not go as its protocol says."""

from smartcrawler.forms.model import Submission
from smartcrawler.harvest.old_lists.ledger import Ledger
from smartcrawler.harvest.old_lists.page import ResultPage
from smartcrawler.harvest.platforms.html.messages import access_barrier
from smartcrawler.harvest.platforms.protocols.dialect import Dialect, ReplyError
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.source import NoReply
from smartcrawler.harvest.stopping import Ending
from smartcrawler.pages.reply import Reply

# All guessed.
_MAX_ERRORS = 3  # in a row, after which the source stops
_REPEATED_PAGES = 3  # in a row, after which a list is taken to go round in a loop
_EMPTY_PAGES = 200  # the same, where they have no record at all and each names another next page
_PAST_THE_END = "status 404"  # for a page that was only counted up to
_STALE_TOKEN = ("status 401", "status 403", "status 419", "status 440")


class Recovery:
    def __init__(self, dialect: Dialect, ledger: Ledger, *, can_renew: bool) -> None:
        self.ending: Ending | None = None
        self.retry: QueryProgress | None = None
        """The list whose last request is to be made again, in whatever way it is now asked."""
        self.loss: str | None = None
        """A failure that has cost records."""
        self.is_renewing = False
        """Whether the site's page is to be opened, for new tokens."""
        self._dialect, self._ledger, self._planner = dialect, ledger, ledger.planner
        self._may_renew = self._can_renew = can_renew and dialect.has_tokens
        self._errors = self._idle_pages = 0
        self._reached: dict[str, int] = {}
        """How far each list had come when it last started again."""
        self._read_in_this_run: set[str] = set()
        self._withdrawn: list[str] = []

    def stops_at(self, reply: Reply) -> bool:
        """Whether the reply asks for a person or a pause. If so, that has been acted on."""
        if barrier := reply.barrier():
            self.ending = Ending("captcha" if barrier == "challenge" else "terms")
        elif reply.status == 429:  # the downloader waits before the request is made again
            self._count(Ending("throttled", "status 429"))
        elif reply.page and not self.is_renewing and (demand := access_barrier(reply.page)):
            self.ending = Ending(demand)
        else:
            return False
        return True

    def accepts(self, listing: QueryProgress, found: ResultPage) -> bool:
        """Whether the page counts. If the query for everything has listed nothing, another may do better."""
        self._ledger.endings.signs.has_answered = self._ledger.endings.signs.says_nothing_found = True
        is_barren = listing.origin == "empty" and not (listing.pages or found.results or found.turn.requests)
        self.retry = listing if is_barren and self._dialect.try_next_query_for_all() else None
        if listing.pages and not found.results and self._ledger.try_another_way(listing):
            self.retry = listing
        return self.retry is None

    def note_page(self, listing: QueryProgress, request: Submission, found: ResultPage) -> None:
        """End a list that goes round in a loop. Some repeat their last token, and have given everything."""
        self._errors, self._may_renew = 0, self._can_renew
        self._read_in_this_run.add(listing.key)
        has_news, self._withdrawn = bool(found.withdrawn) and found.withdrawn != self._withdrawn, found.withdrawn
        is_idle = self._ledger.was_repeat and not (has_news or self._dialect.may_repeat)
        self._idle_pages = self._idle_pages + 1 if is_idle else 0
        if not (is_idle and listing.following and found.turn.is_stated):
            return
        is_moving = not (found.results or found.withdrawn) and listing.following != request
        if self._has_its_total(listing):
            self._ledger.end(listing)
        elif self._idle_pages >= (_EMPTY_PAGES if is_moving else _REPEATED_PAGES):
            self._give_up(listing, "its list goes round in a loop")

    def note_error(self, listing: QueryProgress, error: ReplyError) -> None:
        self.retry, detail = listing, str(error)
        is_old_token = listing.pages > 0 and listing.key not in self._read_in_this_run
        is_past_the_end = detail == _PAST_THE_END and listing.counter and not listing.total and listing.pages > 1
        if self._has_its_total(listing) or is_past_the_end:
            self.retry = None
            self._ledger.end(listing)
        elif detail in _STALE_TOKEN and self._may_renew:
            self.is_renewing, self._may_renew = True, False
        elif self._tries_another_way(listing, error):
            return
        elif error.cause == "login":
            self.ending = Ending("login", detail)
        elif error.cause == "expired" or (is_old_token and (error.cause == "refused" or self._errors)):
            self._start_again(listing, detail)
        elif error.cause == "refused":
            self._take_refusal(listing, detail)
        else:
            self._count(Ending("errors", detail))

    def note_no_reply(self, listing: QueryProgress, problem: NoReply) -> None:
        self.is_renewing = False
        if problem.cause == "network":
            self.note_error(listing, ReplyError("broken", problem.detail))
        else:
            self.ending = Ending("robots") if problem.cause == "robots" else Ending("unreadable", problem.detail)

    def note_renewal(self, listing: QueryProgress, has_tokens: bool) -> None:
        """The next page's request may hold the old token too."""
        self.is_renewing = False
        if has_tokens and listing.following and listing.following.body:
            self._start_again(listing, "its token has expired")

    def _tries_another_way(self, listing: QueryProgress, error: ReplyError) -> bool:
        if error.cause == "refused" and self._ledger.try_another_way(listing):
            return True
        return (listing.pages > 0 or error.cause != "login") and self._dialect.retry_otherwise(listing, error)

    def _start_again(self, listing: QueryProgress, detail: str) -> None:
        """A list has no order to go on by, so it starts from its first page, as long as each try gets further."""
        is_own_try = listing.key in self._read_in_this_run
        if is_own_try and listing.rows <= self._reached.get(listing.key, -1):
            self._give_up(listing, detail)
            return
        self._reached[listing.key] = listing.rows if is_own_try else -1
        self._planner.rewind(listing)
        self._errors = 0

    def _take_refusal(self, listing: QueryProgress, detail: str) -> None:
        """Where there are other queries to try, a page that is refused is a cap, and an empty query need not work."""
        self.retry = None
        if not self._dialect.form.query_field and listing.origin != "changes":
            self.ending = Ending("errors", detail)
        elif listing.pages and listing.origin != "changes":
            listing.is_refused = listing.total is None and detail != _PAST_THE_END
            self._ledger.end(listing)
        else:
            self._planner.set_aside(listing)
            self.loss = detail if listing.origin == "given" else self.loss
            if listing.query:
                self._count(Ending("errors", detail))

    def _give_up(self, listing: QueryProgress, detail: str) -> None:
        self.retry, self.loss, self._idle_pages = None, detail, 0
        self._planner.set_aside(listing)
        if not self._dialect.form.query_field:
            self.ending = Ending("errors", detail)

    def _count(self, ending: Ending) -> None:
        self._errors += 1
        if self._errors >= _MAX_ERRORS:
            self.ending = ending

    def _has_its_total(self, listing: QueryProgress) -> bool:
        return listing.pages > 0 and listing.exact_total == listing.rows
