"""Checking a camera's TLS certificate before it is given the password."""

import hashlib
import re
import socket
import ssl
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from longwatch.errors import OptionError, VideoError
from longwatch.video.address import Address

ANY = "any"
_HANDSHAKE_SECONDS = 5.0
_IP = re.compile(r"\d+(\.\d+){3}|[0-9a-f]*:[0-9a-f:.]+", re.I)


class Untrusted(VideoError):
    """Nothing shows that it is the camera which answers."""


def fingerprints_of(given: Iterable[str]) -> frozenset[str]:
    """In one spelling: browsers and OpenSSL show them in capitals, with colons or spaces."""
    fingerprints = frozenset(re.sub(r"[:\s]", "", one).lower() for one in given)
    if not all(re.fullmatch(f"[0-9a-f]{{64}}|{ANY}", one) for one in fingerprints):
        raise OptionError(f"--trust takes a certificate's SHA-256 fingerprint, of 64 digits, or `{ANY}`.")
    return fingerprints


@contextmanager
def tls_options(address: Address, trusted: Collection[str]) -> Iterator[dict[str, str]]:
    """FFmpeg's options, by which it checks its own connection. It gives no cause, and knows no fingerprints.

    Raises:
        Untrusted: No authority of this computer signed the certificate, and its fingerprint is not `trusted`.
    """
    if ANY in trusted:
        yield {"tls_verify": "0"}
    elif pinned := _pinned(address, trusted):
        certificate, name = pinned
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "camera.pem")).write_text(ssl.DER_cert_to_PEM_cert(certificate))
            yield {"tls_verify": "1", "ca_file": str(path), "verifyhost": name}
    else:
        # FFmpeg looks for the authorities where they were on the computer that built it.
        authorities = ssl.get_default_verify_paths().cafile
        yield {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})


def _pinned(address: Address, trusted: Collection[str]) -> tuple[bytes, str] | None:
    """The certificate and the name in it, if only its fingerprint vouches for it."""
    if not (endpoint := address.tls_endpoint):
        return None
    try:
        try:
            _shake_hands(endpoint, ssl.create_default_context())
            return None
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.removesuffix(".")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        certificate = _shake_hands(endpoint, context)[0]
        if (fingerprint := hashlib.sha256(certificate).hexdigest()) not in trusted:
            raise Untrusted(
                f"{address}: its certificate is not trusted ({cause}). "
                f"If this is the camera's SHA-256 fingerprint, add --trust {fingerprint}"
            )
        context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(cadata=certificate)
        if not (name := _name_in(_shake_hands(endpoint, context)[1])):
            raise Untrusted(
                f"{address}: its certificate holds no host name that can be checked. "
                f"Give the camera a certificate with one, or add --trust {ANY}."
            )
        return certificate, name
    except ssl.SSLCertVerificationError as error:
        raise Untrusted(
            f"{address}: its certificate cannot be used ({error.verify_message}). Renew it, or add --trust {ANY}."
        ) from None
    except (OSError, UnicodeError):
        return None  # opening it names the cause


def _shake_hands(endpoint: tuple[str, int], context: ssl.SSLContext) -> tuple[bytes, dict[str, Any]]:
    """The certificate, and its fields if it was checked."""
    with (
        socket.create_connection(endpoint, _HANDSHAKE_SECONDS) as plain,
        context.wrap_socket(plain, server_hostname=endpoint[0]) as connection,
    ):
        return connection.getpeercert(binary_form=True) or b"", connection.getpeercert() or {}


def _name_in(fields: dict[str, Any]) -> str:
    """A camera's certificate seldom names the address that it has been given."""
    subject = (pair for part in fields.get("subject", ()) for pair in part)
    # FFmpeg takes an IP address from the alternative names only.
    pairs = [*fields.get("subjectAltName", ()), *(pair for pair in subject if not _IP.fullmatch(pair[1]))]
    names = (name for kind, name in pairs if kind in ("DNS", "IP Address", "commonName"))
    return str(next(names, "")).replace("*", "camera")
