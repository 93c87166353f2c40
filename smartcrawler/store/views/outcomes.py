"""How a run or a harvest stands, in words."""

from collections.abc import Container
from typing import Any, Literal

from smartcrawler.harvest.progress import Outlook, Progress
from smartcrawler.harvest.stopping import HAS_EVERYTHING, SOURCE_STOPS
from smartcrawler.items import timestamp
from smartcrawler.messages import as_sentence, counted
from smartcrawler.store.db.progress import StoredProgress
from smartcrawler.store.state.runs import Run

State = Literal["running", "stopping", "finished", "stopped", "failed"]

_GOES_ON = "Resuming it goes on from here."
_OUTCOMES: dict[str, tuple[State, str]] = {
    "finished": ("finished", "Nothing was left to do."),
    "max_requests": ("finished", "It spent its budget. Resuming it spends as much again."),
    "handed_over": ("finished", "The rest is left to in_site workers."),
    "shutdown": ("stopped", f"It was stopped. {_GOES_ON}"),
    "died": ("stopped", f"Its process ended without a word. {_GOES_ON}"),
    "waiting": ("stopped", f"All that is left has asked for a long pause. {_GOES_ON}"),
    # These say all in their detail.
    **dict.fromkeys(("unreachable", "offline", "nothing_read", "nothing_to_do"), ("failed", "")),
    **dict.fromkeys(("bad_input", "crashed", "store_failed"), ("failed", "")),
}


def run_state(run: Run, *, has_ended: bool) -> dict[str, Any]:
    outcome = (run.outcome or "died") if has_ended else None
    going_on = "stopping" if run.is_stopping else "running"
    state, detail = explain_outcome(outcome, run.detail) if outcome else (going_on, "")
    own = {name: getattr(run, name) for name in ("id", "spider", "requests", "budget")}
    return own | {"started_at": timestamp(run.started_at), "state": state, "outcome": outcome, "detail": detail}


def outlook_state(outlook: Outlook | None) -> dict[str, Any]:
    if outlook is None:
        return {"share_done": None, "seconds_left": None}
    return {"share_done": round(outlook.share_done, 3), "seconds_left": round(outlook.seconds_left)}


def explain_outcome(outcome: str, detail: str) -> tuple[State, str]:
    """
    >>> explain_outcome("closespider_timeout", "")
    ('stopped', 'It was ended by CLOSESPIDER_TIMEOUT. Resuming it goes on from here.')
    >>> explain_outcome("unreachable", "nothing could be reached")
    ('failed', 'Nothing could be reached.')
    """
    state, said = _OUTCOMES.get(outcome, ("stopped", f"It was ended by {outcome.upper()}. {_GOES_ON}"))
    said = "" if outcome == "finished" and detail else said  # which then says what went wrong
    return state, f"{said} {as_sentence(detail)}".strip()


def is_being_harvested(stored: StoredProgress, live_runs: Container[int]) -> bool:
    return stored.shown is not None and stored.shown.stop_reason == "unfinished" and stored.run in live_runs


def explain_harvest(progress: Progress | None, retired: int = 0, *, is_running: bool = False) -> str:
    """Say whether a source's records are all there, and if not, why."""
    if progress is None:
        return "it has not been collected"
    reason = progress.stop_reason
    said = "its records are being collected now" if is_running else SOURCE_STOPS[reason]
    said += f" ({progress.detail})" if progress.detail else ""
    if not retired:
        return said
    lost = f"{counted(retired, 'record has', 'records have')} been retired, which keeps only a title and a URL"
    return lost if reason in HAS_EVERYTHING else f"{said}; {lost}"
