"""A Django catalogue: a POST form with a CSRF token, and pages that depend on the session's cookie."""

from contextlib import contextmanager
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler, make_server

from django.conf import settings
from django.core.paginator import Paginator
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template import Engine, RequestContext
from django.urls import path

from tests.support.webs import Catalogue

CATALOGUE = Catalogue(size=47)
PAGE = """<title>Bird catalogue</title>
{% if listed is None %}
<form method="post" action="/search/">{% csrf_token %}<input name="term"><button>Search</button></form>
{% else %}
{% for number, title, summary in listed %}
<div class="hit"><h3><a href="/bird/{{ number }}/">{{ title }}</a></h3><p>{{ summary }}</p></div>
{% empty %}<p>Nothing matches.</p>{% endfor %}
{% if listed.has_next %}<a href="?page={{ listed.next_page_number }}">weiter</a>{% endif %}
{% endif %}"""


def render(request, listed=None):
    return HttpResponse(Engine().from_string(PAGE).render(RequestContext(request, {"listed": listed})))


def search(request):
    request.session["term"] = request.POST["term"]
    return redirect("/results/")


def results(request):
    found = [(n, CATALOGUE.title(n), CATALOGUE.summary(n)) for n in CATALOGUE.matching(request.session.get("term"))]
    return render(request, Paginator(found, 10).get_page(request.GET.get("page")))


urlpatterns = [path("", render), path("search/", search), path("results/", results)]


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def running():
    settings.configure(
        SECRET_KEY="only for this test",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
        ],
    )
    with make_server("127.0.0.1", 0, get_wsgi_application(), handler_class=_QuietHandler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
