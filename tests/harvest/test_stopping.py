"""From evidence to a stop reason."""

from itertools import combinations, product
from typing import get_args

import pytest

from smartcrawler.harvest.listing import Failure, Observations
from smartcrawler.harvest.stopping import DOUBTS, HAS_EVERYTHING, PROOFS, Doubt, DoubtKind, Evidence, Proof, decide
from tests.support.project import ROOT


def seen(**observations):
    return Observations(**observations)


def against(*kinds):
    return [Doubt(kind) for kind in kinds]


TABLE = [
    (Evidence(45, "total"), "complete"),
    (Evidence(45, "protocol"), "complete"),
    (Evidence(45, "changes"), "complete"),
    (Evidence(45, "whole_list"), "exhausted"),
    (Evidence(45, "parts"), "exhausted"),
    (Evidence(45, "found_again"), "exhausted"),
    (Evidence(45, "overlap"), "exhausted"),
    (Evidence(45), "capped"),
    # A part of a database is never the whole of it.
    (Evidence(45, "total", scope="topic"), "exhausted"),
    (Evidence(45, "answers", scope="question"), "exhausted"),
    (Evidence(45, "protocol", observations=seen(may_miss_records=True)), "exhausted"),
    # Doubts.
    (Evidence(45, "whole_list", against("cut_list")), "capped"),
    (Evidence(45, "whole_list", against("larger_count")), "capped"),
    (Evidence(45, "parts", against("unread_folder")), "capped"),
    (Evidence(45, "overlap", against("uneven_list")), "capped"),
    (Evidence(45, "overlap", against("shifted_list")), "unfinished"),
    (Evidence(45, "overlap", against("unread_page")), "unfinished"),
    (Evidence(45, "overlap", against("needs_browser")), "needs_browser"),
    (Evidence(45, "overlap", against("unreadable_pager")), "unreadable"),
    (Evidence(45, "overlap", against("cut_list", "failed_list")), "errors"),
    (Evidence(0, None, against("refused_list")), "capped"),
    # A total that is met outweighs a cut list, but not a part that it may not count.
    (Evidence(45, "total", against("cut_list", "failed_list", "larger_count")), "complete"),
    (Evidence(45, "total", against("untried_choice")), "unfinished"),
    (Evidence(45, "total", against("dropped_option")), "capped"),
    (Evidence(45, "protocol", against("larger_total")), "capped"),
    # It has not come to its end.
    (Evidence(45, "total", is_asking=True), "unfinished"),
    (Evidence(is_asking=True, pause=3600), "throttled"),
    (Evidence(45, "total", halted_by=Failure("broken")), "errors"),
    (Evidence(halted_by=Failure("too_large")), "errors"),
    (Evidence(halted_by=Failure("robots")), "robots"),
    (Evidence(halted_by=Failure("login")), "login"),
    (Evidence(halted_by=Failure("own_fault")), "unreadable"),
    (Evidence(halted_by=Failure("handed_over")), "same_records"),
    (Evidence(is_covered=True, is_asking=True), "same_records"),
    (Evidence(45, "total", has_own_records=False), "same_records"),
    # It gave nothing.
    (Evidence(), "no_results"),
    (Evidence(had_records=True), "errors"),
    (Evidence(observations=seen(unchanged=5, says_nothing_found=False)), "ignores_query"),
    (Evidence(observations=seen(has_only_404s=True, says_nothing_found=False)), "errors"),
    (Evidence(observations=seen(wants_more_fields=True, says_nothing_found=False)), "unreadable"),
    (Evidence(observations=seen(may_need_browser=True)), "needs_browser"),
    (Evidence(observations=seen(leads_to_forms=True)), "same_records"),
]


@pytest.mark.parametrize(("evidence", "reason"), TABLE)
def test_the_evidence_decides_the_reason(evidence, reason):
    assert decide(evidence).reason == reason


def test_each_proof_and_each_doubt_has_its_ending():
    assert (PROOFS.keys(), DOUBTS.keys()) == ({*get_args(Proof)}, {*get_args(DoubtKind)})


def test_no_doubt_leaves_a_harvest_exhausted():
    weak_proofs = [None, *(proof for proof, (reason, _) in PROOFS.items() if reason == "exhausted")]

    for proof, kinds, scope in product(weak_proofs, combinations(DOUBTS, 2), ("all", "topic", "question")):
        ending = decide(Evidence(45, proof, against(*kinds), scope))

        assert ending.reason not in HAS_EVERYTHING
        assert ending == decide(Evidence(45, proof, against(*reversed(kinds)), scope))


def test_exhausted_names_its_proof():
    details = [decide(Evidence(45, proof)).detail for proof, (reason, _) in PROOFS.items() if reason == "exhausted"]

    assert all(details)
    assert len(set(details)) == len(details)


def test_the_manual_has_each_proof():
    manual = (ROOT / "docs" / "architecture.md").read_text()

    for proof, (reason, _) in PROOFS.items():
        detail = decide(Evidence(45, proof, scope="topic" if proof == "answers" else "all")).detail
        assert f"| `{proof}` | `{reason}`{f' ({detail}' if detail else ''}" in manual
