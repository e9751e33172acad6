"""A workspace: one folder with settings, secrets and a store."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import SecretStr

from meigara import clock, private
from meigara.errors import LockedError
from meigara.market.exchange import Market
from meigara.settings import (
    SECRETS_FILE,
    SETTINGS_FILE,
    Settings,
    load_settings,
    own_settings,
    read_secrets,
)
from meigara.settings.markets import MarketId

_KEY_NAMES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "EDINET_API_KEY",
    "JQUANTS_API_KEY",
    "OPENAI_API_KEY",
    "PREFECT_API_AUTH_STRING",
    "PREFECT_API_KEY",
)
# Anything shorter is no real secret, and hiding it would shred ordinary words.
_SHORTEST_SECRET = 6
_LOCK_FILE = ".meigara.lock"
_HOLDER_FILE = ".meigara.holder"


@dataclass(frozen=True)
class Workspace:
    """The folder that a command works in, with its settings loaded."""

    home: Path
    settings: Settings
    overrides: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def load(cls, home: Path | str, overrides: Mapping[str, Any] | None = None) -> Self:
        """Read the settings of the workspace in `home`. Nothing is written."""
        home = Path(home).expanduser().resolve()
        return cls(home, load_settings(home, overrides), overrides or {})

    def own_settings(self) -> dict[str, Any]:
        """What the workspace itself sets in `[screening]` and `[markets]`, without any default."""
        return own_settings(self.home, self.settings, self.overrides)

    @property
    def data_dir(self) -> Path:
        return self.home / "data"

    @property
    def was_written_to(self) -> bool:
        """Whether any writer has ever held the lock."""
        return (self.home / _HOLDER_FILE).exists()

    def private_paths(self) -> list[Path]:
        """What the owner alone may read, but for the backups."""
        prefect = self.home / ".prefect"
        named = (self.home / SETTINGS_FILE, self.home / SECRETS_FILE, self.data_dir, prefect)
        return [*named, *self.data_dir.glob("*.sqlite3*"), *prefect.glob("prefect.db*")]

    def market(self, market: MarketId) -> Market:
        return Market(market, self.settings.markets[market])

    def secret(self, name: str) -> str | None:
        """A variable from the environment, else from `.env`. An empty one counts as absent."""
        return read_secrets(self.home, name)[0]

    def redact(self, text: str) -> str:
        """Hide every key and secret setting in text bound for a log, the store or a message."""
        keys = read_secrets(self.home, *_KEY_NAMES)
        secrets = {*keys, *_secrets_in(self.settings.model_dump())}
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return text

    @contextmanager
    def lock(self, purpose: str, wait_seconds: float = 0) -> Iterator[None]:
        """Be the only writer. The system frees the lock when its holder ends, however it ends."""
        from filelock import FileLock, Timeout

        self.home.mkdir(parents=True, exist_ok=True)
        # Both files lie beside `data/`, so that a restore can replace that folder under the lock.
        lock, holder = FileLock(self.home / _LOCK_FILE), self.home / _HOLDER_FILE
        try:
            lock.acquire(timeout=wait_seconds)
        except Timeout:
            who = holder.read_text(encoding="utf-8") if holder.exists() else "another process"
            raise LockedError(f"The workspace is locked by {who}. Wait for it to end.") from None
        try:
            since = f"{clock.now():%Y-%m-%d %H:%M:%S} UTC"
            holder.write_text(f"`{purpose}` (process {os.getpid()}, since {since})", "utf-8")
            yield
        finally:
            private.restrict(self.private_paths())
            lock.release()


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _secrets_in(inner)
