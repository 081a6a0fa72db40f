"""The page's files. It calls only the public API."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.staticfiles import StaticFiles

_FILE_HEADERS = {
    # 'self' takes in WebSockets to the page's own host and port.
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",  # An upgrade must not leave a browser with files of two versions.
}


def playground_routes() -> list[BaseRoute]:
    files = StaticFiles(directory=Path(__file__).with_name("static"))

    async def serve(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        response = await files.get_response(name, request.scope)
        response.headers.update(_FILE_HEADERS)
        return response

    return [Route("/", serve), Route("/playground/{name:path}", serve)]
