"""Root certificates on every system, and the intermediate ones that a server leaves out."""

import os
import sys
from pathlib import Path
from typing import Any

import certifi
from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID
from OpenSSL import SSL, crypto
from scrapy.exceptions import DownloadFailedError
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

_SYSTEM_ROOTS = (Path("/etc/ssl/certs"), Path("/etc/pki/tls/certs"))
_ISSUER_UNKNOWN = 20  # OpenSSL's X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY


def supply_root_certificates() -> None:
    """Point OpenSSL to certifi's roots where it would find none: on macOS, on Windows and in bare containers."""
    has_system_roots = sys.platform == "linux" and any(any(folder.glob("*")) for folder in _SYSTEM_ROOTS)
    if not (has_system_roots or os.environ.get("SSL_CERT_FILE")):
        os.environ["SSL_CERT_FILE"] = certifi.where()


class Chain:
    """A server's certificates, as far as they are known."""

    def __init__(self, connection: SSL.Connection, sent: list[crypto.X509], trusted: list[crypto.X509]) -> None:
        self._context, self._trusted = connection.get_context(), trusted
        self._leaf, *self._others = sent

    @property
    def issuer_url(self) -> str | None:
        """Where the first missing certificate is published (RFC 5280, 4.2.2.1), if the chain only lacks one."""
        try:
            self._verified()
        except crypto.X509StoreContextError as error:
            if error.errors[0] == _ISSUER_UNKNOWN:
                return _issuer_url(error.certificate)
        return None

    def extend(self, published: bytes) -> bool:
        """Add a published certificate, and return whether the chain now leads to a root. Only then is it trusted."""
        self._others += _certificates_in(published)
        try:
            self._trusted += self._verified()[1:-1]
        except crypto.X509StoreContextError:
            return False
        return True

    def _verified(self) -> list[crypto.X509]:
        store = self._context.get_cert_store()
        assert store
        return crypto.X509StoreContext(store, self._leaf, self._others).get_verified_chain()


class CertificateError(DownloadFailedError):
    """The server's certificate could not be verified."""

    def __init__(self, chain: Chain | None) -> None:
        super().__init__("the certificate could not be verified")
        self.chain = chain


@implementer(IPolicyForHTTPS)
class TlsPolicy:
    """Scrapy's policy, which also knows the intermediate certificates that have been fetched."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self._intermediates: list[crypto.X509] = []
        self._handshakes: dict[tuple[str, int], SSL.Connection] = {}

    def creatorForNetloc(self, hostname: bytes, port: int) -> "_ConnectionCreator":
        return _ConnectionCreator(self, (hostname.decode(), port), self._inner.creatorForNetloc(hostname, port))

    def prepare(self, endpoint: tuple[str, int], connection: SSL.Connection) -> None:
        store = connection.get_context().get_cert_store()
        assert store
        for certificate in self._intermediates:
            store.add_cert(certificate)
        self._handshakes[endpoint] = connection

    def finish(self, endpoint: tuple[str, int]) -> Chain | None:
        """Forget the last handshake with this server, and return the certificates that the server sent."""
        connection = self._handshakes.pop(endpoint, None)
        sent = connection and connection.get_peer_cert_chain()
        return Chain(connection, sent, self._intermediates) if connection and sent else None


@implementer(IOpenSSLClientConnectionCreator)
class _ConnectionCreator:
    def __init__(self, policy: TlsPolicy, endpoint: tuple[str, int], inner: Any) -> None:
        self._policy, self._endpoint, self._inner = policy, endpoint, inner

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:
        connection: SSL.Connection = self._inner.clientConnectionForTLS(tlsProtocol)
        self._policy.prepare(self._endpoint, connection)
        return connection


def _issuer_url(certificate: crypto.X509) -> str | None:
    try:
        access = certificate.to_cryptography().extensions.get_extension_for_class(x509.AuthorityInformationAccess)
    except (x509.ExtensionNotFound, x509.DuplicateExtension, ValueError):
        return None
    issuers = (entry for entry in access.value if entry.access_method == AuthorityInformationAccessOID.CA_ISSUERS)
    urls = (str(entry.access_location.value) for entry in issuers)
    return next((url for url in urls if url.startswith(("http://", "https://"))), None)


def _certificates_in(published: bytes) -> list[crypto.X509]:
    """Parse published certificates. Authorities use DER or PKCS #7, as the RFC asks, or PEM."""
    readers = (
        lambda content: [x509.load_der_x509_certificate(content)],
        pkcs7.load_der_pkcs7_certificates,
        x509.load_pem_x509_certificates,
    )
    for read in readers:
        try:
            return [crypto.X509.from_cryptography(certificate) for certificate in read(published)]
        except ValueError:
            continue
    return []
