"""Serving the page on this computer alone."""

import json
import mimetypes
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal, Self

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from longwatch.clock.when import When
from longwatch.errors import LongwatchError, OptionError, require_type
from longwatch.events.model import Model
from longwatch.labels.paths import absolute
from longwatch.labels.read import read_labels
from longwatch.motion.settings import MotionSettings
from longwatch.people.settings import People
from longwatch.pipeline.inputs import Paths
from longwatch.pipeline.library import open_library
from longwatch.pipeline.models import AnyModel, load_model, model_of
from longwatch.report.pages import TEMPLATES
from longwatch.review.answers import CHANGES, READS, Answers
from longwatch.review.asking import Asked
from longwatch.review.desk import Desk, found_path, model_path
from longwatch.review.guard import Guard
from longwatch.review.learning import Searcher
from longwatch.runner import runner_for
from longwatch.types import Event, Results, StrPath, as_results, one_or_many
from longwatch.wording import printable

USUAL_LABELS = "longwatch-labels.csv"
_STATIC = Path(__file__).with_name("static")

# The Windows registry may call scripts plain text, and a browser then refuses to run them.
mimetypes.add_type("text/javascript", ".js")


class Review:
    """A page that is being served, until `close` or the end of a `with` block.

    Attributes:
        url: Holds the token, so whoever has it on this computer can use the page.
        labels: The file that verdicts are saved to.
    """

    def __init__(self, url: str, labels: Path, cleanup: ExitStack) -> None:
        self.url, self.labels = url, labels
        self._cleanup, self._closed = cleanup, threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def wait(self) -> None:
        """Serve until Ctrl-C, or until another thread closes it."""
        with self, suppress(KeyboardInterrupt):
            while not self._closed.wait(0.5):  # in turns, since Windows cannot interrupt a wait
                pass

    def close(self) -> None:
        """Stop serving and searching, and finish the clips of the last verdicts."""
        self._cleanup.close()
        self._closed.set()


def review(
    paths: Paths,
    *,
    events: StrPath | Event | Iterable[Event] | None = None,
    labels: StrPath = USUAL_LABELS,
    model: AnyModel | StrPath | None = None,
    kind: Literal["events", "groups"] | None = None,
    people: People | None = None,
    when: When | None = None,
    port: int = 0,
    browser: bool = False,
    index: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Review:
    """Serve a page on 127.0.0.1 for looking at events, judging them and training. It returns at once.

    Args:
        paths: Videos, or folders of them. No others are served.
        events: The guesses to show. By default those of `model`, else those of the page's last training; and
            then whatever moves is shown too.
        labels: The CSV file that verdicts are saved to. Its rows are shown, and kept.
        model: Finds the guesses if there are no `events`, and explains them. It is never overwritten.
        kind: What the page trains. By default the model's kind, else events.
        port: By default a free one.
        browser: Open the page in the usual browser.

    The other arguments are as for `detect`.

    Raises:
        LongwatchError: A file cannot be read, `labels` cannot be written, the port is taken, or the
            cluster cannot be reached.
    """
    require_type(When, when=when)
    require_type(People, people=people)
    roots = [absolute(Path(path)) for path in one_or_many(paths)]
    labels, when = absolute(Path(labels)), when or When()
    if not roots or not 0 <= port < 2**16:
        raise OptionError("Give at least one video or folder, and a port from 0 to 65535.")
    scan, resumed = events is None, events is None and model is None
    if resumed and os.path.isfile(found_path(labels)):  # noqa: PTH113 - Path.is_file raises on an overlong name.
        events = found_path(labels)
    loaded = model_of(model) if model is not None else None
    if resumed and events and os.path.isfile(model_path(labels)):  # noqa: PTH113
        loaded = load_model(model_path(labels))
    found: Results | None = None
    if isinstance(events, str | Path):
        found = read_labels(events, fps=when.raw_fps)
    elif events is not None:
        found = as_results(events)
    kind = kind or ("groups" if loaded and not isinstance(loaded, Model) else "events")
    searcher = Searcher(when=when, kind=kind, people=people, index=index, jobs=jobs, cluster=cluster)
    with runner_for(jobs, cluster):  # a cluster that cannot be reached is refused now, not on the page
        pass
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(_listen(port))
        library = cleanup.enter_context(open_library(index, jobs, MotionSettings(), None))
        desk = Desk(roots, labels, searcher, library)
        cleanup.callback(desk.close)
        source = str(events) if isinstance(events, str | Path) else "the events"
        desk.begin(found, loaded, None if resumed else source, scan=scan)
        port, token = listener.getsockname()[1], secrets.token_urlsafe(18)
        _serve(Guard(_application(Answers(desk), token), port, token), listener, cleanup)
        served = Review(f"http://127.0.0.1:{port}/{token}/", labels, cleanup.pop_all())
    if browser:
        threading.Thread(target=webbrowser.open, args=(served.url,), daemon=True).start()
    return served


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise OptionError(
            f"--port {port} cannot be used ({os.strerror(error.errno or 0)}). Choose another."
        ) from error
    # Connections inherit it. Without it, each small answer waits 40 ms for the browser to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _serve(app: Guard, listener: socket.socket, cleanup: ExitStack) -> None:
    settings = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(settings)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    cleanup.callback(thread.join)
    cleanup.callback(setattr, server, "should_exit", True)


def _application(answers: Answers, token: str) -> Starlette:
    routes = [
        Route(f"/api/{name}", _endpoint(getattr(answers, name)), methods=[method])
        for method, names in (("GET", READS), ("POST", CHANGES))
        for name in names
    ]
    files = (
        Mount("/shared", StaticFiles(directory=TEMPLATES)),
        Mount("/", StaticFiles(directory=_STATIC, html=True)),
    )
    return Starlette(routes=[Mount(f"/{token}", routes=[*routes, *files])])


def _endpoint(answer: Callable[[Asked], object]) -> Callable[[Request], Awaitable[Response]]:
    def respond(text: str | bytes) -> Response:
        try:
            content, status = answer(json.loads(text)), 200
        except (LongwatchError, OSError) as error:
            content, status = {"error": printable(str(error))}, 409
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
            content, status = {"error": printable(f"The request is not understood ({error!r}).")}, 400
        if isinstance(content, Response):
            return content
        return Response(json.dumps(content), status, media_type="application/json")

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(respond, await request.body() or request.query_params.get("q", "{}"))

    return endpoint
