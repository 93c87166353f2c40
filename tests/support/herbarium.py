"""A catalogue whose search is so coarse that no choice of words makes up for a missed page or choice."""

from tests.support.harvesting import ScriptedHarvest
from tests.support.sites import SEARCH_FORM, page, word

GENERA = ("carex", "salix", "rubus")
INTRODUCTION = f"<p>Sheets of {', '.join(GENERA)}.</p>"
NOTHING = "<p>No records found.</p>"


def matching(query, size=45):
    return [n for n in range(size) if query in GENERA[n * 3 // size] and len(query) not in (1, 2)]


def title(number, size=45):
    return f"{GENERA[number * 3 // size].title()} {word(number)}"


def listed(numbers, size=45):
    rows = "".join(f'<li><a href="/sheet/{n}">{title(n, size)}</a> pressed in {1900 + n}' for n in numbers)
    return f"<ul>{rows}</ul>" if numbers else NOTHING


def site(results, form=SEARCH_FORM):
    """`results` gives the body of the reply to a visit."""
    return {"/": page("Herbarium", INTRODUCTION + form), "/search": lambda visit: page("Herbarium", results(visit))}


def paged(pager, form=SEARCH_FORM, total="<p>{} results</p>"):
    """Lists of ten to a page, which the field `p` numbers. `pager` gives the controls for a query and a next page."""

    def results(visit):
        query, number = visit.given.get("q", ""), int(visit.given.get("p") or 1)
        found = matching(query)
        rows = listed(found[10 * number - 10 : 10 * number])
        return (
            (total.format(len(found)) if found else "")
            + rows
            + (pager(query, number + 1) if 10 * number < len(found) else "")
        )

    return site(results, form)


def next_link(query, number):
    return f'<a href="/search?q={query}&p={number}">Next</a>'


def select(name, values, prompt=None, attributes=""):
    options = "".join(f"<option>{value}" for value in values)
    return f'<select name="{name}" {attributes}>{f"<option value>{prompt}" if prompt else ""}{options}</select>'


def harvested(pages, **options):
    return ScriptedHarvest(pages, details="false", **options).run()
