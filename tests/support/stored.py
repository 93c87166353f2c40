"""Rows put straight into a database, for what would take a long crawl."""

from smartcrawler.forms.model import Form
from smartcrawler.harvest.progress import Progress
from smartcrawler.store.db import schema
from smartcrawler.store.db.progress import StoredHarvest, StoredProgress, as_json
from smartcrawler.store.state import runs
from smartcrawler.store.state.topics import open_topic


class Stored:
    def __init__(self, database):
        self.database = database

    def add(self, table, rows, keyword="bird"):
        topic = open_topic(self.database, keyword).id
        needed = (c for c in table.c if not c.nullable and c.server_default is None and c.name != "number")
        blank = {
            c.name: {} if isinstance(getattr(c.type, "impl", c.type), schema.JSON) else c.type.python_type()
            for c in needed
        }
        with self.database.writing() as connection:
            connection.execute(table.insert(), [blank | {"topic": topic} | row for row in rows])

    def run(self, spider="site_locator", role="locate", keyword="bird", **values):
        run = runs.Run(open_topic(self.database, keyword).id, spider, role, {"seeds": []}, 2000, **values)
        return runs.begin(self.database, run, "false")

    def sites(self, names, keyword="bird", **values):
        named = ({"site": name, "url": f"http://{name}/", "title": f"Birds of {name}"} for name in names)
        usual = {"found_by": "search", "status": "explored", "score": 0.9, "relevant": True, "visits": 1}
        self.add(schema.sites, [site | usual | values for site in named], keyword)

    def databases(self, names, progress=None, run=0, forecast=None, keyword="bird", **values):
        """Each with a form whose id is the site's name."""
        self.sites(names, keyword, **values)
        forms = {name: Form.from_pattern(f"http://{name}/", f"http://{name}/search?q={{query}}") for name in names}
        usual = {"searchable": True, "live": True, "role": "database"}
        whole = progress and StoredHarvest(Progress(**progress), 1)
        usual["progress"] = whole and as_json(StoredProgress(whole, run=run, forecast=forecast))
        rows = [{"key": name, "site": name, "definition": form.to_dict()} | usual for name, form in forms.items()]
        self.add(schema.forms, rows, keyword)

    def records(self, site, rows, keyword="bird"):
        """A row's text is its title unless it has its own."""
        usual = (
            {"key": f"{site}/{n}", "url": f"http://{site}/{n}", "text": row["title"]} | row
            for n, row in enumerate(rows)
        )
        self.add(schema.records, [{"site": site, "form": site} | row for row in usual], keyword)
        unread = {"topic": open_topic(self.database, keyword).id, "source": site, "site": site, "is_applied": False}
        with self.database.writing() as connection:  # as an earlier release leaves them, without common fields
            insert = self.database.insert(schema.conventions).values(**unread, votes={})
            connection.execute(insert.on_conflict_do_update(index_elements=["topic", "source"], set_=unread))
