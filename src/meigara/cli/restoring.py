"""A restore, with each feature keeping what must outlive it."""

from pathlib import Path

from meigara.assistant import stored
from meigara.evaluation.costs import carrying, spending_copy
from meigara.notify import outbox
from meigara.storage.backups import backup
from meigara.storage.backups.restoring import Restored
from meigara.storage.store import Store
from meigara.workspace import Workspace


def restore_archive(workspace: Workspace, path: Path) -> Restored[float | None]:
    """Put an archive back. `carried` is the dollars spent since, or None if that cannot be read."""
    return backup.restore(workspace, path, _carry_over, spending_copy.reconcile)


def _carry_over(restored: Store, present: Path | None) -> float | None:
    stored.after_restore(restored, present)
    outbox.after_restore(restored, present)
    return carrying.after_restore(restored, present)
