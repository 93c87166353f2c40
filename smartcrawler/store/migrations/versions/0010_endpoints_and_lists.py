"""Give endpoints, a source's progress and its lists the shapes of their types."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

Json = dict[str, Any]

_forms = sa.table(
    "forms", sa.column("topic"), sa.column("key"), sa.column("definition", sa.JSON), sa.column("progress", sa.JSON)
)
_queries = sa.table("queries", sa.column("topic"), sa.column("form"), sa.column("key"), sa.column("listing", sa.JSON))

_AT_ONCE = 500
_OF_PROGRESS = (
    *("stop_reason", "detail", "estimated_total", "queries", "requests", "listed", "stated", "has_shown_size"),
    *("lists_all", "same_as", "structured", "unread", "unread_detail"),
)
_OF_A_LIST = (
    *("query", "origin", "values", "pages", "rows", "total", "precision", "recent", "first_page", "last_page"),
    *("following", "needs_session"),
)
_VOUCHING = ("oai-pmh", "ckan", "dcat", "wordpress")


def upgrade() -> None:
    connection, place = op.get_bind(), sa.tuple_(_forms.c.topic, _forms.c.key)
    batch = sa.select(_forms).order_by(_forms.c.topic, _forms.c.key).limit(_AT_ONCE)
    rows = connection.execute(batch).all()
    while rows:
        for topic, key, definition, progress in rows:
            values = {"definition": _definition(definition)}
            if progress:
                protocol = values["definition"]["protocol"]
                values["progress"] = _progress(progress, protocol, _convert_lists(topic, key, protocol))
            connection.execute(_forms.update().where(_forms.c.topic == topic, _forms.c.key == key).values(values))
        rows = connection.execute(batch.where(place > sa.tuple_(rows[-1].topic, rows[-1].key))).all()


def _definition(old: Json) -> Json:
    form: Json = {"protocol": "html"} | old
    interface, collection = form.pop("interface", {}), form.pop("collection", "")
    if form["protocol"] == "html":
        return form | {"is_typed": interface.get("is_typed", False), "script_headers": interface.get("headers")}
    return form | {
        "collection": collection,
        "variables": {"root": interface["root"]} if "root" in interface else {},
        "tells_deletions": False,  # it was also set for repositories that promise nothing
        "calls": interface if form["protocol"] == "json" else None,
        "url_template": interface.get("template"),
    }


def _progress(old: Json, protocol: str, given: list[str]) -> Json:
    return {
        "whole": _harvest(old, protocol) if "stop_reason" in old else None,
        "question": _harvest(old["question"], protocol) if old.get("question") else None,
        "is_open": old.get("is_open", old.get("stop_reason") == "unfinished"),
        "kept_queries": given,
        "run": old.get("run", 0),
        "worth": old.get("worth"),
        "dropped": old.get("dropped", 0),
    }


def _harvest(old: Json, protocol: str) -> Json:
    state = old.get("state", old)  # format 0001 has it beside the rest
    own_reason = state.get("own_reason", old["stop_reason"])
    memory = [state.get("rendered", False), old.get("protocol") == "json", state.get("headers", {}), old["exports"]]
    selects = (
        [state["selects"][n] for n in ("needed", "dividing", "harmless", "dependent")] if "selects" in state else []
    )
    progress = {name: old[name] for name in _OF_PROGRESS if name in old} | {"only_topic": state["only_topic"]}
    progress["state"] = {
        "own_reason": own_reason,
        "requests_without_new": state["barren"],
        "made_up_for": state.get("made_up_for", []),
        "selects": selects,
        "memory": memory,
        **{name: state.get(name) or "" for name in ("began_at", "current_at", "since")},
        "has_all_changes": protocol in _VOUCHING and own_reason == "complete" and old["lists_all"],
    }
    return {
        "progress": progress,
        "number": old.get("harvest", 0),
        "details": old.get("details", "auto"),
        "is_covered_by_api": old.get("is_front", False),
        "run": old.get("run", 0),
        "chain": old.get("chain"),
        "records": old.get("records", 0),
    }


def _convert_lists(topic: int, form: str, protocol: str) -> list[str]:
    """Convert a form's lists, and return the user's own queries among them that had results."""
    connection, own, given = op.get_bind(), (_queries.c.topic == topic, _queries.c.form == form), []
    for key, old in connection.execute(sa.select(_queries.c.key, _queries.c.listing).where(*own)).all():
        connection.execute(_queries.update().where(*own, _queries.c.key == key).values(listing=_list(old, protocol)))
        given += [old["query"]] if old["origin"] == "given" and old["rows"] else []
    return list(dict.fromkeys(given))


def _list(old: Json, protocol: str) -> Json:
    new, notes, name = {key: old[key] for key in _OF_A_LIST if key in old}, old.get("notes", {}), old.get("counter")
    has_total = old["total"] is not None and old.get("precision", "exact") == "exact"
    if old["origin"] == "changes":
        new |= {"values": {}, "target": "changes"}
    if name:
        counter = {"type": "page_number"} if old["step"] == 1 else {"type": "offset", "step": old["step"]}
        new["counter"] = counter | {"param": name}
    if "waiting" in notes:
        current = old["following"] and [old["following"][1], notes["rank"]]
        new["tree"] = {"seen": notes["seen"], "waiting": notes["waiting"], "current": current}
    return new | {
        "known": round(old["rows"] * (1 - old["recent"])),
        "withdrawn": notes.get("deleted", 0),
        "stated": old["total"] + notes.get("deleted", 0) if has_total else None,
        "is_cursor": protocol == "oai-pmh" or (protocol == "json" and not name),
        "is_vouched": protocol in _VOUCHING or notes.get("is_whole", False),
        "cut": "too_many"
        if old.get("is_refused")
        else old.get("obstacle") or ("left_out" if old.get("may_lack") else None),
        # Its last request was not kept, so only its total can show whether the order has held.
        "disturbance": "uneven" if has_total and old["following"] else None,
    }
