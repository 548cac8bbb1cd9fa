"""A stream's address. Its password goes to the camera, and nowhere else."""

import os
import re
from urllib.parse import quote

from longwatch.errors import OptionError

PASSWORD_VARIABLE = "LONGWATCH_PASSWORD"
SCHEMES = ("rtsp", "rtsps", "http", "https")

_TLS_PORTS = {"rtsps": 322, "https": 443}
_PARTS = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]+)://(?:(?P<login>[^/]*)@)?(?P<host>[^/?#@]*)(?P<rest>.*)", re.I | re.S
)
_HOST = re.compile(r"(?P<name>\[[0-9a-f:.]+(%\w+)?\]|[\w.-]+)(?::(?P<port>\d{1,5}))?", re.I)
# Some cameras take their password in the path. Where it ends is unknown, so all that follows is hidden.
_SECRET = re.compile(r"((?:pass\w*|pwd|pw|secret|token|key|auth\w*)[=:]).*", re.I | re.S)
# Those values of a query that tell one camera of a recorder from another.
_PLAIN_FIELD = re.compile(
    r"(channel|chn?|cam(era)?|monitor|subtype|stream|profile|src|action|resolution|fps)=[\w.-]{1,24}", re.I
)
_MISPLACED = re.compile(r"\b((?:rtsps?|https?):[/\\]+)\S*(?:@|(?:pass\w*|pwd)=[^*\s]+)", re.I)
_ESCAPING = (
    "Put user:password@ before the host. Write a / in the password as %2F, and an @ after the host as %40."
)


def is_address(source: object) -> bool:
    return isinstance(source, str) and bool(_PARTS.match(source.strip()))


def without_passwords(message: str) -> str:
    """For a message that may repeat an address that was given in the wrong place."""
    return _MISPLACED.sub(r"\1***", message)


class Address:
    """Its `name`, which `str` and `repr` give, leaves out the user, the password, and whatever in the query may be one.

    Attributes:
        tls_endpoint: The host and the port, if it is reached through TLS.

    Raises:
        OptionError: It is malformed. The message does not repeat it.
    """

    def __init__(self, text: str) -> None:
        parts = _PARTS.match(text.strip())
        assert parts
        scheme, login, host, rest = parts["scheme"].lower(), parts["login"], parts["host"], parts["rest"]
        if scheme not in SCHEMES:
            raise OptionError(
                f"A stream's address must begin with one of {', '.join(SCHEMES)}; not {scheme}."
            )
        path, _, query = rest.partition("?")
        if "@" in rest or not (place := _HOST.fullmatch(host)) or int(place["port"] or 0) > 0xFFFF:
            raise OptionError(f"A stream's address is not like {scheme}://host:port/path. {_ESCAPING}")
        self.tls_endpoint = (
            (place["name"].strip("[]"), int(place["port"] or _TLS_PORTS[scheme]))
            if scheme in _TLS_PORTS
            else None
        )
        shown_path = _SECRET.sub(r"\1***", path)
        hidden_fields = re.split("[&_]", path[len(shown_path) - 3 :]) if shown_path != path else []
        fields = "&".join(filter(_PLAIN_FIELD.fullmatch, [*hidden_fields[1:], *query.split("&")]))
        self.name = f"{scheme}://{host}{shown_path}{'?' if fields else ''}{fields}"
        if login and ":" not in login and (password := os.environ.get(PASSWORD_VARIABLE)):
            login += f":{quote(password, safe='')}"
        self._whole = f"{scheme}://{quote(login, safe=':%') + '@' if login else ''}{host}{rest}"

    def __repr__(self) -> str:
        return self.name

    def with_password(self) -> str:
        return self._whole
