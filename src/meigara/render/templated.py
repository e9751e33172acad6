"""Self-contained HTML pages: one shell, one style sheet, and a policy that lets nothing out."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from meigara.render.escaping import printable
from meigara.render.wording import Wording


def render_page(
    package: str, template: str, words: Wording, /, script: str = "", **context: object
) -> str:
    """Fill a template of the package's `templates` folder that extends `shell.html.j2`.

    In it `t` translates and `n` formats numbers. `script` names a file beside it.
    The page's policy allows that script alone.
    """
    code = _asset(package, script) if script else Markup()
    checksum = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    shell = {"style": _asset(__package__, "page.css"), "script": code, "script_checksum": checksum}
    page = _templates(package).get_template(template)
    return page.render(shell | context, t=words, n=words.numbers)


@cache
def _templates(package: str) -> Environment:
    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@cache
def _asset(package: str, name: str) -> Markup:
    return Markup((files(package) / "templates" / name).read_text(encoding="utf-8"))
