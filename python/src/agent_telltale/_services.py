"""What the engine asks of Python, since it has no I/O of its own."""

import hmac
import http.client
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

MAX_ANSWER_BYTES = 2**26


def fetch(request: dict[str, Any], timeout: float) -> dict[str, Any]:
    """Follows no redirect and uses no proxy, either of which could carry a token to another host."""
    try:
        url = urlsplit(request["url"])
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        with closing(connect(url.netloc, timeout=timeout)) as connection:
            path = f"{url.path}?{url.query}" if url.query else url.path
            connection.request(request["method"], path, request["body"].encode(errors="replace"), request["headers"])
            response = connection.getresponse()
            text = response.read(MAX_ANSWER_BYTES).decode(errors="replace")
            return {"status": response.status, "headers": dict(response.headers), "text": text}
    except (OSError, ValueError, http.client.HTTPException) as error:
        return {"code": type(error).__name__}


def sign(request: dict[str, Any]) -> list[int]:
    return list(hmac.digest(bytes(request["key"]), bytes(request["content"]), "sha256"))
