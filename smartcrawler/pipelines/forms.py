"""Form detection."""

from typing import Any

from smartcrawler.forms.detection import detect_forms
from smartcrawler.harvest.discovery import endpoint_links
from smartcrawler.pipelines.base import Pipeline, reading_of


class FormDetectionPipeline(Pipeline):
    """Finds a page's forms, tells the searchable ones from the others, and marks its links to endpoints."""

    def process(self, item: Any) -> None:
        if (reading := reading_of(item)) and not reading.is_centre_only:
            reading.forms = detect_forms(reading.page) + reading.forms
            may_guess = reading.is_entry or any(form.role == "database" for form in reading.forms)
            if "nofollow" not in reading.page.directives and (
                found := endpoint_links(reading.page, may_guess=may_guess)
            ):
                keys = {link.address.key for link in found}
                reading.links = [*found, *(link for link in reading.links if link.address.key not in keys)]
