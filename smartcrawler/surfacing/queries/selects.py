"""A form's selects: the page size, and those that are worth varying."""

import re
from collections.abc import Callable, Iterable, Iterator

from smartcrawler.forms.model import Form
from smartcrawler.surfacing.queries.progress import QueryProgress

_SIZE_NAME = re.compile(r"per.?page|page.?size|size|limit|rows|rpp|count|num|max|hits|results|show|anzahl", re.I)
_USUAL_SIZES = {10, 20, 25, 50, 100}
_SAME_ANSWERS = 2


def largest_page(form: Form) -> dict[str, str]:
    """The choice that puts most results on a page, if the form has one."""
    for name, values in form.choices.items():
        sizes = {int(value): value for value in values if value.isdecimal() and len(value) < 5}
        is_round = len(sizes) >= max(2, len(values) - 1) and all(size % 5 == 0 or size % 12 == 0 for size in sizes)
        if is_round and max(sizes) <= 1000 and (_SIZE_NAME.search(name) or len(_USUAL_SIZES & sizes.keys()) > 1):
            return {name: sizes[max(sizes)]}
    return {}


class Selects:
    """Varies one select at a time, and gives up one whose values make no difference."""

    def __init__(self, form: Form) -> None:
        defaults = {(field.name, value) for field in form.fields for value in field.sent}
        varied = {name: values for name, values in form.choices.items() if name not in largest_page(form)}
        self._values = {
            name: [v for v in dict.fromkeys(values) if (name, v) not in defaults] for name, values in varied.items()
        }
        self._same = dict.fromkeys(varied, 0)
        self._differs: set[str] = set()

    def variants(
        self, bases: Iterable[QueryProgress], is_asked: Callable[[QueryProgress], bool]
    ) -> Iterator[QueryProgress]:
        """For each select, the next value to try, on the first base that has one left."""
        for name, values in self._values.items():
            if name in self._differs or self._same[name] < _SAME_ANSWERS:
                usable = (base for base in bases if name not in base.values)
                options = (
                    QueryProgress(base.query, f"select:{name}", base.values | {name: value})
                    for base in usable
                    for value in values
                )
                if variant := next((option for option in options if not is_asked(option)), None):
                    yield variant

    def note(self, variant: QueryProgress, base: QueryProgress | None) -> None:
        name = variant.origin.removeprefix("select:")
        if name in self._same and base:
            if (variant.first_page, variant.total) != (base.first_page, base.total):
                self._differs.add(name)
            else:
                self._same[name] += 1
