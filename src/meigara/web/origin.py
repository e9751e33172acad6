"""Who asked, by the headers that a browser adds and no page can forge."""

from starlette.datastructures import Headers


def is_own(headers: Headers) -> bool:
    """Whether a request came from the dashboard's page, the address bar or a program."""
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    own = f"http://{headers['host']}/"
    return headers.get("referer", own).startswith(own)


def may_read(headers: Headers) -> bool:
    """Another site may link to a page, which the user then sees. It may load nothing itself."""
    return is_own(headers) or headers.get("sec-fetch-dest", "document") == "document"


def may_write(headers: Headers) -> bool:
    """Only a form of the dashboard's own."""
    return headers.get("origin") == f"http://{headers['host']}" and is_own(headers)
