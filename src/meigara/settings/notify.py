"""Settings for messages."""

import hashlib
import re
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, SecretStr

from meigara.settings.section import SettingsTable

Kind = Literal["digest", "skipped", "failed", "warning"]


def _service_url(url: SecretStr) -> SecretStr:
    text = url.get_secret_value().strip()
    if not re.match(r"[A-Za-z0-9]{1,24}://", text):
        raise ValueError("it must be an apprise URL, such as discord://… or mailto://…")
    return SecretStr(text)


def _web_url(url: SecretStr) -> SecretStr:
    if url and not url.get_secret_value().startswith(("http://", "https://")):
        raise ValueError("it must start with https:// or http://")
    return url


def _plain_labels(targets: dict[str, "Target"]) -> dict[str, "Target"]:
    if not all(re.fullmatch(r"[\w-]{1,40}", label) for label in targets):
        raise ValueError("a label is up to 40 letters, digits, _ or -; the address goes in `url`")
    return targets


ServiceUrl = Annotated[SecretStr, AfterValidator(_service_url)]


class Target(SettingsTable):
    """A recipient, and the kinds of message that go to it unasked.

    Only one marked as the user's `own` gets the report file, and the user's own digest and notices.
    """

    url: ServiceUrl
    kinds: tuple[Kind, ...] = get_args(Kind)
    own: bool = False


class NotifySettings(SettingsTable):
    """The `[notify]` table."""

    urls: Annotated[tuple[ServiceUrl, ...], Field(max_length=50)]
    targets: Annotated[dict[str, Target], Field(max_length=50), AfterValidator(_plain_labels)]
    attach_report: bool
    timeout_seconds: PositiveFloat
    give_up_after_days: PositiveInt
    heartbeat_url: Annotated[SecretStr, AfterValidator(_web_url)]

    @property
    def recipients(self) -> dict[str, Target]:
        """Every target by its label. Those of `urls` are the user's own, and take every kind."""
        return {_label(url): Target(url=url, own=True) for url in self.urls} | self.targets


def _label(url: SecretStr) -> str:
    """The service and a fingerprint, as `discord-3fa29c`, whatever its place in the list."""
    text = url.get_secret_value()
    return f"{text.split(':')[0].lower()}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
