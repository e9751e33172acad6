"""Report files that a run wrote before it failed, and that no transaction came to list."""

import re

from meigara.storage import reports
from meigara.storage.store import Store

# Anything else in the folder is the user's.
_OWN_NAME = re.compile(r"\d{4}-\d\d-\d\d-r\d+\.(md|html)|\.unfinished")


def sweep_reports(store: Store) -> None:
    """Delete them. Only the holder of the workspace's lock may, and outside any transaction."""
    rows = store.database.rows("SELECT markdown_path, html_path FROM reports")
    listed = {store.root / path for row in rows for path in row}
    for path in set((store.root / reports.FOLDER).glob("*/*")) - listed:
        if _OWN_NAME.fullmatch(path.name):
            path.unlink()
