"""Reading a request's parameters. A wrong one is answered with 400, and one that names nothing with 404."""

from urllib.parse import parse_qsl

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request

from smartcrawler.options.inputs import as_address
from smartcrawler.pages.text import clean

_MAX_TEXT_LENGTH = 2000
_MAX_BODY_BYTES = 2**18


def text_in(request: Request, name: str) -> str:
    if len(text := clean(request.query_params.get(name, ""))) > _MAX_TEXT_LENGTH:
        raise HTTPException(400, f"That is too long: a box takes at most {_MAX_TEXT_LENGTH:,} characters.")
    return text


def switch_in(request: Request, name: str, *, default: bool = False) -> bool:
    return text.lower() not in ("0", "false") if (text := text_in(request, name)) else default


def name_in(request: Request, name: str) -> str:
    """Return a required parameter, such as a keyword or an id, or answer 404."""
    if not (text := text_in(request, name)):
        raise HTTPException(404, f"The address has no {name}.")
    return text


def number_in(request: Request, name: str, default: int, most: int = 1_000_000) -> int:
    text = text_in(request, name) or str(default)
    if not (text.isdecimal() and 0 < int(text) <= most):
        raise HTTPException(400, f"The {name} must be from 1 to {most:,}.")
    return int(text)


def sites_in(request: Request, status: int = 404) -> list[str]:
    """Return the `site` parameters as sites are stored, however they are spelt."""
    try:
        return [as_address(site).site for site in map(clean, request.query_params.getlist("site")) if site]
    except ValueError as error:
        raise HTTPException(status, f"{error}.") from None


async def form_in(request: Request) -> FormData:
    """Read a URL-encoded form. Starlette's reader needs a further package, for uploads that the page does not have."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_BODY_BYTES:
            raise HTTPException(413, "The form is too large.")
    return FormData([*parse_qsl(body.decode(errors="replace"), keep_blank_values=True)])


def typed_in(form: FormData, name: str) -> str:
    """Return a form field's cleaned text. Line breaks stay, since they may separate addresses or queries."""
    return "\n".join(filter(None, map(clean, str(form.get(name, "")).splitlines())))


def require_owner(request: Request) -> None:
    if not request.state.may_control:
        raise HTTPException(403, "That takes the token. Open the address that the server printed when it started.")
