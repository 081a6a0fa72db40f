"""Calls the speech endpoint.

Nothing that the server writes goes into an error: it may quote the text or the key.
"""

import asyncio
import logging
import os
import re
import ssl
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from http import HTTPStatus

import httpx
from pydantic import JsonValue, SecretStr

from voxroute.channels import is_this_machine
from voxroute_backends.engine import (
    BusyError,
    EngineError,
    Samples,
    StartupError,
    UnavailableError,
    UnspeakableError,
)
from voxroute_backends.engines.upstream.reply import ReplyDecoder
from voxroute_backends.engines.upstream.settings import UpstreamSettings

# Beyond this, the router had better try another backend.
_MAX_RETRY_AFTER_SECONDS = 1.0
_KEEP_ALIVE_SECONDS = 60.0
_DROPPED = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)


class SpeechClient:
    def __init__(self, settings: UpstreamSettings) -> None:
        for library in ("httpx", "httpcore"):  # They log URLs, and the server's headers.
            logging.getLogger(library).setLevel(logging.WARNING)
        self._settings = settings
        self._url = _endpoint(settings.base_url)
        self._http = httpx.AsyncClient(
            headers={"Accept-Encoding": "identity"} | _authorization(settings.api_key),
            timeout=httpx.Timeout(None, connect=settings.connect_timeout_seconds),
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
            follow_redirects=False,
            # A proxy would be handed the text and the key, and could not reach this machine.
            mounts={f"all://{self._url.netloc.decode()}": None}
            if is_this_machine(self._url.host)
            else None,
        )

    async def speak(self, body: Mapping[str, JsonValue]) -> AsyncGenerator[Samples, None]:
        settings, now = self._settings, asyncio.get_running_loop().time
        deadline = now() + settings.first_audio_timeout_seconds
        lateness = f"the server sent no audio within {settings.first_audio_timeout_seconds:g} s"
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._post_with_one_retry(body)
            async with aclosing(response):
                _check(response)
                decoder = ReplyDecoder(response.headers.get("Content-Type"), settings.sample_rate)
                pieces = response.aiter_bytes()
                while True:
                    async with asyncio.timeout_at(deadline):
                        piece = await anext(pieces, None)
                    if piece is None:
                        break
                    if len(samples := decoder.feed(piece)):
                        yield samples
                        deadline = now() + settings.stall_timeout_seconds
                        lateness = f"the server stalled for {settings.stall_timeout_seconds:g} s"
                yield decoder.finish()
        except TimeoutError:
            raise UnavailableError(lateness) from None
        except httpx.HTTPError as error:
            raise UnavailableError(self._describe(error)) from None

    async def _post_with_one_retry(self, body: Mapping[str, JsonValue]) -> httpx.Response:
        request = self._http.build_request("POST", self._url, json=body)
        try:
            response = await self._http.send(request, stream=True)
        except _DROPPED:  # A server may close an idle connection just as it is used again.
            return await self._http.send(request, stream=True)
        if (wait := _short_wait(response)) is None:
            return response
        await response.aclose()
        await asyncio.sleep(wait)
        return await self._http.send(request, stream=True)

    def _describe(self, error: httpx.HTTPError) -> str:
        if isinstance(error, httpx.ConnectTimeout):
            return f"cannot connect to the server in {self._settings.connect_timeout_seconds:g} s"
        if isinstance(error, httpx.ConnectError):
            return f"cannot connect to the server ({_root_cause(error)}); check upstream.base_url"
        if isinstance(error, _DROPPED):
            return "the server's reply was cut off"
        return f"the request to the server failed with {type(error).__name__}"


def _endpoint(base_url: str) -> httpx.URL:
    try:
        url = httpx.URL(base_url)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise StartupError(
            "set upstream.base_url (VOXROUTE_UPSTREAM_BASE_URL) to the http:// or https:// "
            "address that comes before /audio/speech; it usually ends in /v1"
        )
    if url.userinfo:
        raise StartupError("upstream.base_url must hold no credentials; use upstream.api_key")
    return url.copy_with(path=url.path.rstrip("/") + "/audio/speech")


def _authorization(api_key: SecretStr | None) -> dict[str, str]:
    key = api_key.get_secret_value().strip() if api_key else ""
    if not (key.isascii() and key.isprintable()):
        raise StartupError("upstream.api_key has characters that an HTTP header cannot hold")
    return {"Authorization": f"Bearer {key}"} if key else {}


def _short_wait(response: httpx.Response) -> float | None:
    """How long a busy server asks to be left alone, if that is worth sitting out."""
    asked = response.headers.get("Retry-After", "")
    is_busy = response.status_code == HTTPStatus.TOO_MANY_REQUESTS
    if is_busy and re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked) if float(asked) <= _MAX_RETRY_AFTER_SECONDS else None
    return None


def _check(response: httpx.Response) -> None:
    status = f"HTTP {response.status_code}"
    match response.status_code:
        case HTTPStatus.OK:
            if not (
                "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
            ):
                raise EngineError(
                    "the server's reply has neither a length nor chunked encoding, so a cut would "
                    "go unnoticed; have it, and any proxy before it, speak HTTP/1.1"
                )
        case HTTPStatus.TOO_MANY_REQUESTS:
            raise BusyError(f"the server is busy, or the quota is spent ({status})")
        case HTTPStatus.UNAUTHORIZED | HTTPStatus.FORBIDDEN:
            raise EngineError(f"the server denied access ({status}); check upstream.api_key")
        case (
            HTTPStatus.BAD_REQUEST
            | HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            | HTTPStatus.UNPROCESSABLE_ENTITY
        ):
            raise UnspeakableError(
                f"the server refused the text, or else the configured model, voice or "
                f"extra_body ({status})"
            )
        case code if response.is_server_error or code == HTTPStatus.REQUEST_TIMEOUT:
            raise UnavailableError(f"the server failed ({status})")
        case _ if response.is_redirect:
            raise EngineError(
                f"the server redirects ({status}); put its final address in upstream.base_url"
            )
        case _:
            raise EngineError(
                f"the server answered {status}; check upstream.base_url and upstream.model"
            )


def _root_cause(error: BaseException) -> str:
    """In the system's words, which leave out the address."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, ssl.SSLError):
        return f"TLS: {error.reason}"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno) if error.errno > 0 else str(error.strerror)
    return "none of its addresses answers"
