"""Cameras behind TLS on 127.0.0.1, with certificates that they signed themselves."""

import hashlib
import shutil
import ssl
import subprocess
import traceback
from typing import NamedTuple

import pytest

import longwatch
from benchmarks.loopback import wait_until
from benchmarks.serving import Recorder, StreamServer, http_camera
from longwatch.live import streams
from longwatch.video import certificates


class Certificate(NamedTuple):
    path: object
    fingerprint: str


@pytest.fixture
def make_certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("No openssl to make a certificate with.")

    def make(name, *more):
        path, key = tmp_path / f"{name}.pem", tmp_path / f"{name}.key"
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
        ]
        subprocess.run(
            [*command, f"/CN={name}", "-keyout", key, "-out", path, *more], check=True, capture_output=True
        )
        text = path.read_text()
        path.write_text(text + key.read_text())
        return Certificate(path, hashlib.sha256(ssl.PEM_cert_to_DER_cert(text)).hexdigest())

    return make


def camera(video, certificate, requests):
    def send(connection):
        requests.append(connection)
        Recorder(video, connection, "mpegts", 1000).run()

    return http_camera("video/mp2t", send, certificate.path)


def n_events(listen, address, **options):
    with listen(address, **options) as heard:
        heard.wait_for(lambda: heard.gaps)
    return sum(one.end_seconds < 24 for one in heard.events)


def test_an_unknown_certificate_gets_one_line_and_no_request(make_certificate, passes, refused):
    own, other, requests = make_certificate("camera"), make_certificate("other"), []
    with camera(passes, own, requests) as address:
        line = refused("watch", address.replace("//", "//admin:hunter2@"), "--trust", other.fingerprint)
        with pytest.raises(longwatch.VideoError) as raised, longwatch.watch(address) as watch:
            list(watch)
    assert "certificate is not trusted" in line and f"--trust {own.fingerprint}" in line and not requests
    assert "hunter2" not in line + "".join(traceback.format_exception(raised.value))


def test_a_fingerprint_vouches_for_it_whatever_its_name(make_certificate, passes, listen):
    own = make_certificate("IPC", "-addext", "basicConstraints=CA:FALSE")
    with camera(passes, own, []) as address:
        for trust in (bytes.fromhex(own.fingerprint).hex(":").upper(), "any"):
            assert n_events(listen, address, trust=trust) == 3


def test_a_certificate_named_only_by_an_ip_address_is_refused_with_the_remedy(
    make_certificate, passes, refused
):
    own = make_certificate("192.0.2.8")
    with camera(passes, own, []) as address:
        line = refused("watch", address, "--trust", own.fingerprint)
    assert "no host name" in line and "--trust any" in line


def test_an_authority_vouches_for_it_only_under_its_name(
    make_certificate, passes, listen, refused, monkeypatch
):
    own = make_certificate("camera", "-addext", "subjectAltName=IP:127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(own.path))
    with camera(passes, own, []) as address:
        assert n_events(listen, address) == 3
        assert "mismatch" in refused("watch", address.replace("127.0.0.1", "localhost"))


@pytest.mark.parametrize("is_pinned", [False, True])
def test_the_connection_that_carries_the_password_is_checked_too(
    make_certificate, passes, refused, monkeypatch, is_pinned
):
    """As if another had answered the first look at the certificate."""
    own, other, requests = make_certificate("camera"), make_certificate("other"), []
    pinned = ssl.PEM_cert_to_DER_cert(other.path.read_text().partition("-----BEGIN PRIV")[0]), "camera"
    monkeypatch.setattr(certificates, "_pinned", lambda *_: pinned if is_pinned else None)
    monkeypatch.setattr(streams, "_FIRST_TRIES_SECONDS", 0)
    with camera(passes, own, requests) as address:
        line = refused("watch", address)
    assert "cannot be opened" in line and "hunter2" not in line and not requests


def test_rtsp_is_read_through_tls(
    make_certificate, passes, listen, refused, tmp_path_factory, needs_stream_server, monkeypatch
):
    own = make_certificate("camera")
    with StreamServer(tmp_path_factory.mktemp("server"), own.path) as server:
        address = (
            server.with_login().replace("rtsp:", "rtsps:").replace(str(server.port), str(server.tls_port))
        )
        recorder = Recorder(passes, server.address, "rtsp", 24, {"rtsp_transport": "tcp"})
        line = refused("watch", address)
        assert own.fingerprint in line and "s3cr" not in line
        with monkeypatch.context() as patch:
            patch.setattr(certificates, "_pinned", lambda *_: None)
            patch.setattr(streams, "_FIRST_TRIES_SECONDS", 0)
            assert "cannot be opened" in refused("watch", address) and not server.n_readers
        with listen(address, trust=own.fingerprint) as heard:
            wait_until(lambda: server.n_readers)
            recorder.copy()
            heard.wait_for(lambda: len(heard.events) == 3)


def test_a_mistyped_fingerprint_is_refused(refused):
    assert "64 digits" in refused("watch", "rtsps://127.0.0.1/a", "--trust", "abc")
