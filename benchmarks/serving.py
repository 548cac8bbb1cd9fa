"""Real cameras, as near as 127.0.0.1 allows: a MediaMTX server, and a recorder that writes as the clock runs."""

import json
import shutil
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import BinaryIO, Self

import av

from benchmarks.loopback import wait_until

SERVER = shutil.which("mediamtx")
USER, PASSWORD = "viewer", "s3cr@t#pw"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class StreamServer:
    """Anyone may publish to it, and reading takes the password. With a certificate, it reads TLS on a second port."""

    def __init__(self, folder: Path, certificate: Path | None = None) -> None:
        self.port, self._log = free_port(), folder / "server.log"
        self._settings = folder / "mediamtx.yml"
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "writeQueueSize": 16384,
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if certificate:
            self.tls_port = free_port()
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{self.tls_port}"}
            settings |= dict.fromkeys(("rtspServerCert", "rtspServerKey"), str(certificate))
        self._settings.write_text(json.dumps(settings))

    @property
    def address(self) -> str:
        return f"rtsp://127.0.0.1:{self.port}/yard"

    @property
    def n_readers(self) -> int:
        """Since it was started."""
        return self._log.read_text().count("is reading from")

    def with_login(self, password: str = PASSWORD) -> str:
        return self.address.replace("//", f"//{USER}:{password}@")

    def __enter__(self) -> Self:
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [SERVER, self._settings], stdout=log, stderr=log, cwd=self._log.parent
            )
        wait_until(lambda: "listener opened" in self._log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, self._log.read_text()
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()


@contextmanager
def http_camera(
    content_type: str, send: Callable[[BinaryIO], None], certificate: Path | None = None
) -> Iterator[str]:
    """Gives its address. `send` writes to each connection. The certificate's file holds its key too."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            with suppress(OSError):
                send(self.wfile)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}/cam?channel=2&password=hunter2"
        server.shutdown()


def paced(video: Path, speed: float, began: list[float]) -> Iterator[av.Packet]:
    """A video's packets, each when it is due. `began` gets the `time.monotonic()` of its second 0."""
    with av.open(video) as source:
        began.append(time.monotonic())
        for packet in source.demux(video=0):
            if packet.dts is not None:
                # A camera has a frame ready once it is over.
                due_seconds = float((packet.pts + packet.duration) * packet.time_base) / speed
                time.sleep(max(began[-1] + due_seconds - time.monotonic(), 0))
                yield packet


class Recorder(threading.Thread):
    """Copies a video to a server or to files, at `speed` times real time, without encoding it again."""

    def __init__(
        self, video: Path, target: object, kind: str, speed: float, options: Mapping[str, str] = {}
    ) -> None:
        super().__init__(daemon=True)
        self.began: list[float] = []
        self._video, self._speed = video, speed
        self._output = av.open(target, "w", format=kind, options={"flush_packets": "1", **options})
        with av.open(video) as source:
            self._stream = self._output.add_stream_from_template(source.streams.video[0])
        self._output.start_encoding()

    def run(self) -> None:
        with self._output:
            self.copy()

    def copy(self) -> None:
        for packet in paced(self._video, self._speed, self.began):
            packet.stream = self._stream
            self._output.mux(packet)
