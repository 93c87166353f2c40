"""Whether a form is a search form, and which box takes the query: two logistic regressions."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

from smartcrawler.forms.features import box_features, form_features
from smartcrawler.forms.model import Field, Form
from smartcrawler.forms.safety import objection, part_to_judge
from smartcrawler.pages.words import name_words

BIAS = "bias"

_GENERAL_BOX = re.compile(r"\b(?:q|query|key ?words?|anywhere|(?:all|any) (?:fields?|words)|(?:full|free) ?text)\b")


@dataclass(frozen=True)
class FormClassifier:
    form_weights: Mapping[str, float]
    box_weights: Mapping[str, float]

    @classmethod
    @cache
    def bundled(cls) -> Self:
        weights = json.loads(files("smartcrawler.forms").joinpath("weights.json").read_text("utf-8"))
        return cls(weights["form"], weights["box"])

    def classify(self, form: Form) -> str | None:
        """Fill in `searchable`, `confidence` and `query_field`. Returns the hard rule's objection, if any."""
        if reason := objection(form):
            form.searchable, form.confidence = False, 1.0
            return reason
        boxes = [field for field in part_to_judge(form) if field.is_text_box]
        features = form_features(form)
        # Choices alone could be a poll or a preference, so a POST form of them has to say that it searches.
        can_ask = boxes or (form.choices and (form.method == "GET" or "says-search" in features))
        chance = _chance(self.form_weights, features) if can_ask else 0.0
        form.searchable, form.confidence = chance >= 0.5, round(max(chance, 1 - chance), 3)
        if form.searchable and boxes:
            form.query_field = max(boxes[:25], key=lambda box: self._merit(form, box)).name
        return None

    def _merit(self, form: Form, box: Field) -> float:
        # The corpus labels an author or title box as a query box too, but a general one finds more.
        is_general = _GENERAL_BOX.search(" ".join(name_words(f"{box.name} {box.label}"))) is not None
        return _chance(self.box_weights, box_features(form, box)) + is_general / 2


def _chance(weights: Mapping[str, float], features: Iterable[str]) -> float:
    total = weights[BIAS] + sum(weights.get(feature, 0.0) for feature in features)
    return 0.5 + 0.5 * math.tanh(total / 2)
