"""A form that is repeated on every page is one form, unless a hidden value names another database."""

import hashlib
from collections import defaultdict

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.pages.urls import locate

_SCOPES = 12  # of one form; more are likelier to name its pages than databases. Guessed
_SECOND_STEPS = 200  # the same, where a choice in a first step has led to each

_Scope = dict[str, str]


class KnownForms:
    """Gives each copy of a form the id of the first."""

    def __init__(self) -> None:
        self._ids: dict[tuple[object, ...], str] = {}
        self._scopes: defaultdict[str, dict[str, _Scope]] = defaultdict(dict)
        """For each form, the ids that its databases have."""

    def add(self, key: str, form: Form) -> None:
        if isinstance(form, Endpoint):
            return
        if key == _scoped(form.id, _scope_of(form)):
            self._scopes[form.id][key] = _scope_of(form)
        else:
            self._ids[(form.id,)] = key
            self._first_copy(form)
            self._scopes[form.id] = {key: _scope_of(form), **self._scopes[form.id]}

    def id_of(self, form: Form) -> str:
        if isinstance(form, Endpoint):
            return form.id
        first = self._first_copy(form)
        if not form.searchable:
            return first
        scope, known = _scope_of(form), self._scopes[form.id]
        key = next((key for key, other in known.items() if _agree(scope, other)), None)
        if key is None and len(known) < (_SECOND_STEPS if form.opened_by else _SCOPES):
            key = _scoped(form.id, scope) if known else first
            known[key] = scope
        return key or first

    def _first_copy(self, form: Form) -> str:
        site = locate(form.url).site
        exact, anywhere, target = (form.id,), (site, form.method, *form.asks_for), (site, form.target)
        # A box in the frame, or a form that wraps the page, may post to whichever page it stands on.
        travels = (form.in_frame or form.wraps_page) and not form.pattern
        wanted = [exact, *([anywhere] * (travels and form.posts_to_own_page)), *([target] * bool(form.pattern))]
        found = next((self._ids[mark] for mark in wanted if mark in self._ids), form.id)
        for mark in (exact, *([anywhere] * travels), *([target] * form.searchable)):
            self._ids.setdefault(mark, found)
        return found


def _scope_of(form: Form) -> _Scope:
    """The site may keep the choice of a first step in its session, and then only that step tells."""
    if form.in_frame or form.wraps_page:
        return {}
    return {"": " ".join(form.opened_by.to_json())} if form.opened_by and not form.scope else form.scope


def _agree(scope: _Scope, other: _Scope) -> bool:
    return all(other.get(name, value) == value for name, value in scope.items())


def _scoped(form_id: str, scope: _Scope) -> str:
    return hashlib.blake2b(repr((form_id, sorted(scope.items()))).encode(), digest_size=8).hexdigest()
