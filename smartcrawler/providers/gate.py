"""When a provider may be called again, and when it or one of its queries is given up."""

from collections import Counter

from smartcrawler.providers.base import NoReplyError, Provider, ProviderError, Query, RefusedError, ThrottledError

_MAX_QUERY_FAILURES = 2
_MAX_FAILURES = 3  # in a row; twice as many once the provider has answered
_MAX_THROTTLES = 7  # in a row; their pauses add up to two minutes, and rate limits are counted by the minute
_FIRST_PAUSE_SECONDS = 1.0
_MAX_PAUSE_SECONDS = 60.0


class Gate:
    """Tracks one provider's calls, failures and pauses. Times are seconds on any one clock."""

    def __init__(self, provider: Provider, max_calls: int | None = None, *, may_drop: bool = True) -> None:
        """`may_drop` drops a provider that keeps failing. A server outlasts any outage, so it only pauses."""
        self.provider, self._may_drop = provider, may_drop
        self.ready_at = 0.0
        self.problem = ""
        self.is_dropped = self.is_throttled = False
        self.answers = self.hits = 0
        self._calls_left = provider.max_calls if max_calls is None else max_calls
        self._failures = self._throttles = 0
        self._query_failures: Counter[Query] = Counter()
        self._is_calling = False

    @property
    def is_closed(self) -> bool:
        return self.is_dropped or self._calls_left <= 0

    def is_ready(self, now: float) -> bool:
        return not (self.is_closed or self._is_calling) and now >= self.ready_at

    def has_given_up(self, query: Query) -> bool:
        return self._query_failures[query] >= _MAX_QUERY_FAILURES

    def begin(self) -> None:
        self._is_calling = True
        self._calls_left -= 1

    def cancel(self) -> None:
        """Undo begin() for a call that was never sent."""
        self._is_calling = False
        self._calls_left += 1

    def succeed(self, now: float, hits: int) -> None:
        self._is_calling, self.problem, self.is_throttled = False, "", False
        self._failures = self._throttles = 0
        self.answers += 1
        self.hits += hits
        self.ready_at = now + self.provider.interval

    def fail(self, now: float, query: Query, error: ProviderError, retry_after: float | None = None) -> None:
        self._is_calling, self.problem = False, str(error)
        self.is_throttled = isinstance(error, ThrottledError)
        if self.is_throttled:
            self._throttles += 1
            pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(self._throttles, _MAX_THROTTLES), _MAX_PAUSE_SECONDS)
        else:
            # A bad reply may be the query's doing, so a query counts against the provider only once.
            self._query_failures[query] += not isinstance(error, NoReplyError)
            self._failures += not self.has_given_up(query)
            pause = _FIRST_PAUSE_SECONDS * min(self._failures, 2 * _MAX_FAILURES)
        self.ready_at = now + max(self.provider.interval, pause if retry_after is None else retry_after)
        patience = 2 * _MAX_FAILURES if self.answers else _MAX_FAILURES
        is_hopeless = isinstance(error, RefusedError) or self._failures >= patience or self._throttles >= _MAX_THROTTLES
        self.is_dropped = is_hopeless and self._may_drop
