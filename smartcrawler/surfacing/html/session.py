"""A form as it has to be sent now: with its page's cookies and fresh hidden tokens."""

from collections.abc import Mapping
from dataclasses import replace

from smartcrawler.forms.model import SUBMIT_TYPES, Form, Submission
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.safety import objection
from smartcrawler.pages.page import Page
from smartcrawler.surfacing.queries.selects import largest_page

_TOKEN_LENGTH = 8


class FormSession:
    def __init__(self, form: Form) -> None:
        self.form = form
        self.is_fresh = form.pattern is not None
        """False while the form's page has to be fetched before the next query."""
        self.tokens_last = True
        self._size = largest_page(form)

    @property
    def has_tokens(self) -> bool:
        hidden = (field for field in self.form.fields if field.type == "hidden")
        return self.form.method == "POST" or any(_is_token(field.value) for field in hidden)

    def submit(self, query: str, values: Mapping[str, str]) -> Submission:
        return self.form.submit(query, {**self._size, **values})

    def renew(self, page: Page) -> bool:
        """Take the form anew from its own page, if it is still there."""
        if copy := self._copy_on(page):
            self.form = replace(self.form, action=copy.action, fields=copy.fields)
        self.is_fresh = copy is not None
        return self.is_fresh

    def follow(self, page: Page) -> None:
        """Take the tokens from a result page. Its other values belong to the query that it answers."""
        if not self.has_tokens:
            return
        copy = self._copy_on(page)
        tokens = {f.name: f for f in copy.fields if f.type == "hidden" and _is_token(f.value)} if copy else {}
        self.form = replace(
            self.form, fields=[tokens.get(f.name, f) if _is_token(f.value) else f for f in self.form.fields]
        )
        self.is_fresh = self.tokens_last or bool(tokens)

    def _copy_on(self, page: Page) -> Form | None:
        """The harmless form that is most like this one. A form that writes may share its action and its box."""
        form = self.form
        copies = [
            copy
            for copy in read_forms(page)
            if (copy.method, copy.target) == (form.method, form.target)
            and (form.query_field in copy.asks_for if form.query_field else copy.asks_for == form.asks_for)
            and (form.wraps_page or set(form.asks_for) >= set(copy.asks_for))
            and not objection(copy)
        ]
        return max(copies, key=lambda copy: len(_constants(copy) & _constants(form)), default=None)


def _constants(form: Form) -> set[tuple[str, str, str]]:
    return {(field.name, field.label, field.value) for field in form.fields if field.type in ("hidden", *SUBMIT_TYPES)}


def _is_token(value: str) -> bool:
    return (len(value) >= _TOKEN_LENGTH and " " not in value and not value.replace("_", "").isalpha()) or len(
        value
    ) > 20
