"""The web page and the API reference: static files that load nothing from another host."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from app.settings import bundled

_WEB = Path(__file__).parent.parent / "web"
_POLICY = "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'"


def _page(path: str, file: str) -> Route:
    async def page(_request: Request) -> FileResponse:
        return FileResponse(_WEB / file, headers={"Content-Security-Policy": _POLICY})

    return Route(path, page)


ROUTES = [
    _page("/", "index.html"),
    _page("/docs", "docs.html"),
    Mount("/static/examples", StaticFiles(directory=bundled("examples"))),
    Mount("/static", StaticFiles(directory=_WEB)),
]
