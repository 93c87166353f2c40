"""How a run stands, in one word and in a sentence."""

from typing import Literal

from smartcrawler.plurals import as_sentence

State = Literal["running", "stopping", "finished", "stopped", "failed"]

_GOES_ON = "Starting it again goes on from here."
_OUTCOMES: dict[str, tuple[State, str]] = {
    "finished": ("finished", "Nothing was left to do."),
    "max_requests": ("finished", "It spent its budget. Resume it to spend as much again."),
    "handed_over": ("finished", "The rest is left to in_site workers."),
    "shutdown": ("stopped", f"It was stopped. {_GOES_ON}"),
    "died": ("stopped", f"Its process ended without a word. {_GOES_ON}"),
    "waiting": ("stopped", f"All that is left has asked for a long pause. {_GOES_ON}"),
    # These say all in their detail.
    **dict.fromkeys(("unreachable", "nothing_to_do", "bad_input", "crashed", "store_failed"), ("failed", "")),
}


def explain_outcome(outcome: str, detail: str) -> tuple[State, str]:
    """
    >>> explain_outcome("closespider_timeout", "")
    ('stopped', 'It was ended by CLOSESPIDER_TIMEOUT. Starting it again goes on from here.')
    >>> explain_outcome("unreachable", "nothing could be reached")
    ('failed', 'Nothing could be reached.')
    """
    state, said = _OUTCOMES.get(outcome, ("stopped", f"It was ended by {outcome.upper()}. {_GOES_ON}"))
    return state, f"{said} {as_sentence(detail)}".strip()
