"""When a provider may be called again, and when it is given up."""

from smartcrawler.providers.base import Provider, ProviderError, RefusedError, ThrottledError

_FAILURES, _THROTTLES = 3, 5
_FIRST_PAUSE = 1.0


class Gate:
    """Times are seconds on any one clock."""

    def __init__(self, provider: Provider, max_calls: int | None = None) -> None:
        self.provider = provider
        self.ready_at = 0.0
        self.problem = ""
        self.is_dropped = False
        self._calls_left = provider.max_calls if max_calls is None else max_calls
        self._failures = self._throttles = 0
        self._is_calling = self._has_answered = False

    @property
    def is_closed(self) -> bool:
        return self.is_dropped or self._calls_left <= 0

    def is_ready(self, now: float) -> bool:
        return not (self.is_closed or self._is_calling) and now >= self.ready_at

    def begin(self) -> None:
        self._is_calling = True
        self._calls_left -= 1

    def end(self, now: float, error: ProviderError | None = None, retry_after: float | None = None) -> None:
        self._is_calling = False
        self.problem = str(error or "")
        pause = 0.0
        if error is None:
            self._failures = self._throttles = 0
        elif isinstance(error, ThrottledError):
            self._throttles += 1
            pause = _FIRST_PAUSE * 2**self._throttles
        else:
            self._failures += 1
            pause = _FIRST_PAUSE * self._failures
        self.ready_at = now + max(self.provider.interval, pause if retry_after is None else retry_after)
        # Once a provider has answered, its faults are likelier to pass.
        self._has_answered = error is None or self._has_answered
        patience = _FAILURES * (2 if self._has_answered else 1)
        self.is_dropped = isinstance(error, RefusedError) or self._failures >= patience or self._throttles >= _THROTTLES
