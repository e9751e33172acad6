"""The style sheet, scripts and icon. Each address holds a checksum, so a browser keeps them."""

import zlib
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from meigara.render.html import script, stylesheet

_MEDIA_TYPES = {
    "dashboard.css": "text/css",
    "dashboard.js": "text/javascript",
    "charts.js": "text/javascript",
    "formulas.js": "text/javascript",
    "plotly.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


def serve(request: Request) -> Response:
    """One of the files, by name."""
    name = request.path_params["name"]
    if name not in _MEDIA_TYPES:
        return PlainTextResponse("Not Found", 404)
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(_content(name), headers=headers, media_type=_MEDIA_TYPES[name])


@cache
def address(name: str) -> str:
    """Where a page finds a file."""
    return f"/static/{name}?v={zlib.crc32(_content(name)):x}"


@cache
def _content(name: str) -> bytes:
    if name == "plotly.js":  # all that is used of that package, which is slow to import
        path = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
        return Path(str(path)).read_bytes()
    shared = {"dashboard.css": stylesheet(), "dashboard.js": script()}.get(name, "")
    return shared.encode() + (files(__package__) / "assets" / name).read_bytes()
