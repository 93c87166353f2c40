"""Form detection."""

from typing import Any

from smartcrawler.forms.detection import detect_forms
from smartcrawler.pipelines.base import Pipeline, reading_of


class FormDetectionPipeline(Pipeline):
    """Finds a page's forms, and tells the searchable ones from the others."""

    def process(self, item: Any) -> None:
        if (reading := reading_of(item)) and not reading.is_centre_only:
            reading.forms = detect_forms(reading.page) + reading.forms
