"""The form classifier, cross-validated by domain, and the role rule on a model-labelled sample."""

import json
import time
from collections import Counter

from sklearn.model_selection import GroupKFold

from benchmarks.shared import ROOT, SHARED
from smartcrawler.forms.detection import role_of
from training.corpus import examples
from training.forms import train

WRITING = ("login", "registration", "contact/comment", "join mailing list", "order/add to cart")


def main() -> None:
    corpus, seconds = list(examples(SHARED / "forms/forms.jsonl.xz")), 0.0
    for trained, held_out in GroupKFold(10).split(corpus, groups=[example.domain for example in corpus]):
        classifier, started = train([corpus[n] for n in trained]), time.process_time()
        for form in filter(None, (corpus[n].form for n in held_out)):
            classifier.classify(form)
        seconds += time.process_time() - started
    called = [example for example in corpus if example.form and example.form.searchable]
    right, wanted = [example for example in called if example.type == "search"], sum(e.type == "search" for e in corpus)
    print(
        f"F1 {2 * len(right) / (len(called) + wanted):.3f}: {len(right)} of {wanted} found, {len(called) - len(right)} wrongly"
    )
    print(f"{1000 * seconds / len(corpus):.2f} ms a form")
    print(
        f"{sum(e.type in WRITING for e in called)} of {sum(e.type in WRITING for e in corpus)} writing forms called searchable"
    )
    with_box = [example for example in right if example.query_fields]
    print(f"query field right in {sum(e.form.query_field in e.query_fields for e in with_box)} of {len(with_box)}")

    labels = json.loads((ROOT / "benchmarks/role_labels.json").read_text())
    pairs = Counter(
        (role, role_of(corpus[n].form, corpus[n].page)[0]) for role in ("database", "site_search") for n in labels[role]
    )
    for role in ("database", "site_search"):
        print(f"{role}: {pairs[role, role]} of {len(labels[role])} right")


if __name__ == "__main__":
    main()
