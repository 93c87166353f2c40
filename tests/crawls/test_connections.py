"""Servers and proxies that bend HTTP or TLS in ways that browsers put up with."""

import os
import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import certifi
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7
from scrapy.http import Response

from smartcrawler.downloader.tls import supply_root_certificates
from smartcrawler.middlewares.pacing import retry_after
from tests.support.sites import Reply, as_proxy, page


@pytest.mark.parametrize("manner", [{"protocol": "HTTP/1.0"}, {"hangs_up": True}], ids=["announced", "unannounced"])
def test_a_proxy_that_closes_each_connection_fails_no_site(project, serve, manner):
    hosts = {f"site{n}.test": {"/": page()} for n in range(60)}
    proxy = serve(as_proxy(hosts), lingers=0.05, **manner)
    project.environment["http_proxy"] = proxy.url

    crawl = project.crawl("in_site", seeds=",".join(hosts), max_pages=1, settings={"RETRY_ENABLED": 0})

    assert [row["status"] for row in crawl.rows("site")] == ["explored"] * 60
    assert len(proxy.log) == 120
    assert ("Stopped after 120 requests" in crawl.out) == ("protocol" in manner)


def test_a_long_or_misnamed_header_loses_no_page(project, serve):
    headers = {"Content-Security-Policy": "img-src " + "a.example " * 4000, "Powered By": "x"}
    site = serve({"/": Reply(page(), headers=headers)})

    assert project.crawl("in_site", seeds=site.url).urls("page") == [f"{site.url}/"]


def test_a_retry_after_date_is_in_gmt_wherever_the_crawler_runs(monkeypatch):
    date = time.asctime(time.gmtime(time.time() + 120))
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        seconds = retry_after(Response("http://a.org/", headers={"Retry-After": date}))
    time.tzset()

    assert seconds == pytest.approx(120, abs=30)


@pytest.mark.parametrize(
    ("system", "given", "used"),
    [("darwin", "", certifi.where()), ("win32", "", certifi.where()), ("darwin", "own.pem", "own.pem")],
)
def test_systems_without_roots_for_openssl_get_certifis(monkeypatch, system, given, used):
    monkeypatch.setattr("sys.platform", system)
    monkeypatch.setenv("SSL_CERT_FILE", given)

    supply_root_certificates()

    assert os.environ["SSL_CERT_FILE"] == used


class Certificate:
    """trustme cannot say where an issuer's certificate is published."""

    def __init__(self, name, issuer=None, issuer_url=None, *, is_authority=True):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        issuer, now, day = issuer or self, datetime.now(UTC), timedelta(days=1)
        draft = x509.CertificateBuilder(
            issuer.name, self.name, self.key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        draft = draft.add_extension(x509.BasicConstraints(is_authority, None), True)
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        if issuer_url:
            method = x509.AuthorityInformationAccessOID.CA_ISSUERS
            access = x509.AccessDescription(method, x509.UniformResourceIdentifier(issuer_url))
            draft = draft.add_extension(x509.AuthorityInformationAccess([access]), False)
        self.signed = draft.sign(issuer.key, hashes.SHA256())

    def server_context(self, file):
        """It sends this certificate alone."""
        key = self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        file.write_bytes(key + self.signed.public_bytes(Encoding.PEM))
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(file)
        return context


def test_missing_intermediates_are_fetched_but_make_no_root(project, serve):
    authority = serve({}, host="127.0.0.1")
    root, impostor = Certificate("root"), Certificate("impostor")
    upper = Certificate("upper", root)
    lower = Certificate("lower", upper, f"{authority.url}/upper.p7c")
    authority.pages |= {
        "/upper.p7c": pkcs7.serialize_certificates([upper.signed], Encoding.DER),
        "/lower.der": lower.signed.public_bytes(Encoding.DER),
        "/impostor.der": impostor.signed.public_bytes(Encoding.DER),
    }
    sites = []
    for issuer, path in ((lower, "/lower.der"), (impostor, "/impostor.der")):
        leaf = Certificate("site", issuer, authority.url + path, is_authority=False)
        sites.append(serve({"/": page()}, host="127.0.0.1", tls=leaf.server_context(project.folder / "site.pem")))
    (project.folder / "root.pem").write_bytes(root.signed.public_bytes(Encoding.PEM))
    project.environment["SSL_CERT_FILE"] = str(project.folder / "root.pem")
    project.configure(allow_private=1)

    crawl = project.crawl("in_site", seeds=" ".join(site.url for site in sites))

    assert [site.paths for site in sites] == [["/"], []]
    assert "certificate is not valid" in crawl.out
    assert [authority.paths.count(path) for path in ("/lower.der", "/upper.p7c")] == [1, 1]
