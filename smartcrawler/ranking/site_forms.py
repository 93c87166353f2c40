"""A site's searchable forms, and what their places on the site say of their roles. No wording counts here."""

from dataclasses import dataclass

from smartcrawler.forms.model import Role
from smartcrawler.ranking.events import Candidate, FetchResult, ProbeResult, Sighting
from smartcrawler.topic.judges import logistic

# Log odds of a database, which are added to those of the form's own markup. Set by hand.
_REPEATED_ODDS = -2.0
_SECOND_FORM_ODDS = 2.5
_OWN_PAGE_ODDS = 1.0
_CERTAIN_ODDS = 4.0  # from which a form needs no probe

_ALL_PAGES_SHARE = 0.8  # the share of a site's pages on which a form counts as being on all
_MAX_PROBED_FORMS = 4  # of one site


@dataclass(slots=True, eq=False)
class SiteForm:
    sighting: Sighting
    found_by: Candidate
    """The candidate that led to the first page with this form."""
    page_url: str
    proven: Role | None
    pages: int = 0
    is_on_entry: bool = False
    awaits_probe: bool = False
    probe_reason: str = ""
    """Why the form's probe has not settled its role."""


class SiteForms:
    def __init__(self) -> None:
        self.by_id: dict[str, SiteForm] = {}
        self.role: Role | None = None
        """The best role that any of the forms has: a database before a site search."""
        self.settled_database: SiteForm | None = None
        """A form known to search a database. One on a site's first page may yet turn out to be a box on every page."""
        self._pages = 0

    def note_page(
        self, candidate: Candidate, result: FetchResult, *, may_probe: bool, probes_all: bool = False
    ) -> list[SiteForm]:
        """Record a page's forms, mark the doubtful ones for a probe, and return those that are new."""
        self._pages += bool(result.fingerprint)
        new = []
        for sighting in result.forms:
            if (form := self.by_id.get(sighting.form)) is None:
                form = self.by_id[sighting.form] = SiteForm(sighting, candidate, result.final_url, sighting.proven)
                new.append(form)
            form.pages += 1
            form.is_on_entry |= result.kind == "entry"
        for form in new if may_probe else ():
            is_in_doubt = not form.proven and (probes_all or self._odds(form) < _CERTAIN_ODDS)
            form.awaits_probe = is_in_doubt and form.sighting.can_be_probed and len(self.by_id) <= _MAX_PROBED_FORMS
        self._settle()
        return new

    def note_probe(self, result: ProbeResult) -> None:
        if form := self.by_id.get(result.form):
            form.awaits_probe, form.proven, form.probe_reason = False, result.role, result.reason
            self._settle()

    def chance(self, form: SiteForm) -> float:
        """Return the probability that a form searches a database."""
        return float(form.proven == "database") if form.proven else logistic(self._odds(form))

    def role_of(self, form: SiteForm) -> Role:
        return "database" if self.chance(form) >= 0.5 else "site_search"

    def reason_for(self, form: SiteForm) -> str:
        """Explain the role of a form that no probe has settled, from its place on the site. May be empty."""
        is_database = self.role_of(form) == "database"
        signs = [sign for odds, sign in self._signs(form) if (odds > 0) == is_database]
        return "; ".join(filter(None, [*signs, form.probe_reason]))

    def _settle(self) -> None:
        self.role = min(map(self.role_of, self.by_id.values()), key=lambda role: role != "database", default=None)
        self.settled_database = next(filter(self._is_settled_database, self.by_id.values()), None)

    def _is_settled_database(self, form: SiteForm) -> bool:
        was_tried = form.probe_reason and not form.sighting.in_frame
        is_known = form.proven or was_tried or self._pages > 1 or self._odds(form) >= _CERTAIN_ODDS
        return bool(is_known) and not form.awaits_probe and self.role_of(form) == "database"

    def _odds(self, form: SiteForm) -> float:
        return form.sighting.odds + sum(odds for odds, _ in self._signs(form))

    def _signs(self, form: SiteForm) -> list[tuple[float, str]]:
        if self._is_repeated(form):
            return [(_REPEATED_ODDS, "it is repeated on every page")]
        if form.is_on_entry or form.sighting.in_frame or form.pages >= self._pages:
            return []
        boxes = [other.sighting.target for other in self.by_id.values() if self._is_repeated(other)]
        if form.sighting.target in boxes:
            return []
        if boxes:
            return [(_SECOND_FORM_ODDS, "it is a second form, with another action than the box on every page")]
        return [(_OWN_PAGE_ODDS, "it stands on an inner page, and not on all")]

    def _is_repeated(self, form: SiteForm) -> bool:
        return form.pages > 1 and form.pages >= _ALL_PAGES_SHARE * self._pages
