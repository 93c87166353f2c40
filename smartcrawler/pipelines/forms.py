"""Form detection."""

from typing import Any

from smartcrawler.forms.detection import detect_forms
from smartcrawler.pipelines.base import Pipeline, reading_of


class FormDetectionPipeline(Pipeline):
    def process_item(self, item: Any) -> Any:
        if (reading := reading_of(item)) and not reading.is_centre_only:
            reading.forms = detect_forms(reading.page) + reading.forms
            reading.visit.roles = [form.role for form in reading.forms if form.searchable and form.role]
        return item
