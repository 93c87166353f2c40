"""A form that is repeated on every page is one form."""

from smartcrawler.forms.model import Form
from smartcrawler.pages.urls import locate


class KnownForms:
    """Gives each copy of a form the id of the first."""

    def __init__(self) -> None:
        self._ids: dict[tuple[object, ...], str] = {}

    def add(self, key: str, form: Form) -> None:
        self._ids[(form.id,)] = key
        self.id_of(form)

    def id_of(self, form: Form) -> str:
        site = locate(form.url).site
        exact, anywhere, target = (form.id,), (site, form.method, *form.asks_for), (site, form.target, form.protocol)
        # A box in the frame, or a form that wraps the page, may post to whichever page it stands on.
        travels = (form.in_frame or form.wraps_page) and not form.pattern
        wanted = [exact, *([anywhere] * (travels and form.posts_to_own_page)), *([target] * bool(form.pattern))]
        found = next((self._ids[mark] for mark in wanted if mark in self._ids), form.id)
        for mark in (exact, *([anywhere] * travels), *([target] * form.searchable)):
            self._ids.setdefault(mark, found)
        return found
