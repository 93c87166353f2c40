"""What a control's script would do, where its markup shows that without a browser."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from smartcrawler.pages.markup import attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, resolve, with_route

_URL_ATTRIBUTES = ("data-href", "data-url", "data-link", "data-next", "data-next-url", "hx-get", "data-hx-get")
_URL_LIKE = r"""(?:https?://|\.{0,2}/|\?|[\w-]+(?:/|\?|\.(?:php|aspx?|jsp|do|cgi|cfm|html?)\b))[^\s'"<>]*"""
_QUOTED_URL = re.compile(rf"""(?<![+\w])\s*(['"])({_URL_LIKE})\1(?!\s*\+)""")
_POSTBACK = re.compile(r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*['"]([^'"]*)['"]\s*,\s*['"]([^'"]*)""")
_CALL = re.compile(r"([A-Za-z_$][\w$]*)\(([^()]*)\)")
_FIELD = r"""(?:\.(?P<dotted>[\w$]+)|[\[(]\s*['"]#?(?P<quoted>[^'"]+)['"]\s*[\])])"""
_ASSIGNMENT = re.compile(rf"""{_FIELD}\.(?:value\s*=|val\()\s*(?P<value>[\w$]+|'[^']*'|"[^"]*")\s*(?=[;,)}}\n]|$)""")
_MAX_FUNCTION_CHARS = 1000  # characters that are read of a function's body


def code_of(node: LexborNode) -> str:
    """Return the script that a click runs, as far as the element holds it."""
    href = attribute(node, "href").strip()
    in_link = unquote(href[11:]) if href[:11].lower() == "javascript:" else ""
    return f"{attribute(node, 'onclick')};{in_link}".strip(";")[:2000]


def destination(node: LexborNode, page: Page) -> Address | None:
    """Return where a click leads: by its link, or else by a URL in a data attribute or in its script."""
    href = attribute(node, "href").strip()
    is_route = page.rendered and href.startswith(("#/", "#!"))
    if (is_route or href.partition("#")[0]) and (address := resolve(href, page.base, page.encoding)):
        return with_route(address, href) if page.rendered else address
    given = next((url for name in _URL_ATTRIBUTES if re.fullmatch(_URL_LIKE, url := attribute(node, name))), None)
    if given is None and (quoted := _QUOTED_URL.search(code_of(node))):
        given = quoted[2]
    return resolve(given, page.base, page.encoding) if given else None


def fields_set_by(node: LexborNode, page: Page) -> dict[str, str]:
    """Return the values that a click puts into fields, by their names or ids, before it submits their form."""
    code = code_of(node)
    if postback := _POSTBACK.search(code):
        return {"__EVENTTARGET": postback[1], "__EVENTARGUMENT": postback[2]}
    if "submit(" in code:
        return _assignments(code, {})
    for name, given in _CALL.findall(code)[:3]:
        declared = re.search(rf"function\s+{re.escape(name)}\s*\(([^()]*)\)\s*{{", page.source)
        body = page.source[declared.end() :][:_MAX_FUNCTION_CHARS].partition("submit(") if declared else ("", "", "")
        if declared and body[1] and "function" not in body[0]:
            names, values = (map(str.strip, part.split(",")) for part in (declared[1], given))
            return _assignments(body[0], dict(zip(names, values, strict=False)))
    return {}


def _assignments(code: str, arguments: dict[str, str]) -> dict[str, str]:
    """Return the values that the code assigns to fields, or none if any of them takes a browser to work out."""
    found = {m["dotted"] or m["quoted"]: arguments.get(m["value"], m["value"]) for m in _ASSIGNMENT.finditer(code)}
    are_all_read = len(found) == len(re.findall(r"\.value\s*=(?!=)|\.val\([^)]|\.action\s*=", code))
    are_literal = all(value.isdecimal() or value.startswith(("'", '"')) for value in found.values())
    return {name: value.strip("'\"") for name, value in found.items()} if are_all_read and are_literal else {}
