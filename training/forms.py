"""Train the form classifier and write its weights: python -m training.forms [CORPUS]"""

import json
import sys
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from smartcrawler.forms.classifier import BIAS, FormClassifier
from smartcrawler.forms.features import box_features, form_features
from training.corpus import DEFAULT_PATH, Example, examples

WEIGHTS = Path(__file__).parent.parent / "smartcrawler/forms/weights.json"
CREDIT = (
    "Trained on forms collected and labelled by Mikhail Korobov and the contributors to "
    "Formasaurus 0.10.0 (MIT licence)."
)


def train(corpus: list[Example]) -> FormClassifier:
    usable = [(example, example.form) for example in corpus if example.form]
    forms = [(form_features(form), example.type == "search", example.domain) for example, form in usable]
    boxes = [
        (box_features(form, box), box.name in example.query_fields, example.domain)
        for example, form in usable
        if example.type == "search"
        for box in form.fields
        if box.is_text_box
    ]
    return FormClassifier(_fit(forms), _fit(boxes))


def _fit(samples: list[tuple[set[str], bool, str]]) -> dict[str, float]:
    # A form counts once, however many pages repeat it.
    samples = list({(frozenset(sample[0]), *sample[1:]): sample for sample in samples}.values())
    # A feature seen on one domain only describes that site, not forms.
    domains = Counter(feature for feature, _ in {(f, domain) for features, _, domain in samples for f in features})
    vectoriser = DictVectorizer()
    matrix = vectoriser.fit_transform({f: 1 for f in features if domains[f] > 1} for features, _, _ in samples)
    model = LogisticRegression(C=3, max_iter=2000, class_weight="balanced")
    model.fit(matrix, [label for _, label, _ in samples])
    weights = zip([BIAS, *vectoriser.feature_names_], [*model.intercept_, *model.coef_[0]], strict=True)
    return {name: round(float(weight), 2) for name, weight in weights if abs(weight) >= 0.03 or name == BIAS}


if __name__ == "__main__":
    classifier = train(list(examples(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_PATH)))
    weights = {"credit": CREDIT, "form": classifier.form_weights, "box": classifier.box_weights}
    WEIGHTS.write_text(json.dumps(weights, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
    print(f"{len(classifier.form_weights)} form weights and {len(classifier.box_weights)} box weights")
