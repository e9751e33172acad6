"""Checking all that a night depends on. Nothing is fetched or spent unless `live` is asked for."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from meigara import private
from meigara.errors import InputError, MeigaraError, StoreError
from meigara.evaluation import estimates
from meigara.evaluation.costs.pricing import Tariff
from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.own_rubric import load_rubric
from meigara.evaluation.prompt_files import read_prompt
from meigara.night.health.diagnosis import Diagnosis
from meigara.night.health.status import read_status
from meigara.notify import messages
from meigara.screening.formulas.own_metrics import broken_metrics, scored_formulas
from meigara.screening.screens.screen import find_screen
from meigara.settings import Settings
from meigara.settings.markets import MARKET_IDS
from meigara.sources.edinet import KEY_NAME
from meigara.sources.edinet import client as edinet
from meigara.sources.live import live_source
from meigara.storage import parquet, reports
from meigara.storage.access import reading, require_own, require_store
from meigara.storage.backups import backup
from meigara.storage.store import DATABASE_FILE, Store
from meigara.workspace import Workspace

_LEAST_FREE_BYTES = 500e6
# A backup writes a copy of the database, and then the archive.
_FREE_PER_DATABASE_BYTE = 2


def examine(
    workspace: Workspace, *, send_test: bool = False, live: bool = False
) -> Iterator[Diagnosis]:
    """Everything found, each problem with its mend.

    `live` asks each configured service once, and sends a test to the user's own targets. Shared
    targets and the heartbeat monitor are tried only with `send_test`.
    """
    with suppress(StoreError):  # that is a finding below
        require_store(workspace)
    yield Diagnosis("ok", "settings", f"Those of {workspace.home} are valid.")
    yield from _formulas(workspace.settings)
    yield from _rubric(workspace)
    yield from _sources(workspace)
    yield _filings(workspace)
    yield from _model(workspace)
    yield from _store(workspace)
    yield _disk(workspace, workspace.data_dir)
    yield _backup_disk(workspace)
    yield from _privacy(workspace)
    yield from _targets(workspace, send_test, live)
    if live:
        from meigara.night.health.live_model import ask_models
        from meigara.night.health.live_sources import ask_sources

        yield from ask_sources(workspace)
        yield from ask_models(workspace)


def _rubric(workspace: Workspace) -> Iterator[Diagnosis]:
    try:
        rubric = load_rubric(workspace.home)
    except InputError as error:
        yield Diagnosis("fault", "rubric", str(error))
        return
    if rubric.is_own:
        yield Diagnosis("ok", "rubric", f"Your own is in use, as {rubric.label}.")


def _formulas(settings: Settings) -> Iterator[Diagnosis]:
    try:
        scored_formulas(settings)
    except InputError as error:
        yield Diagnosis("fault", "metrics", str(error))
    for name, fault in broken_metrics(settings).items():
        yield Diagnosis("warning", "metrics", f"{name}: {fault}")
    for name in settings.screens:
        try:
            find_screen(settings, name)
        except InputError as error:
            yield Diagnosis("warning", "screens", f"{name}: {error}")


def _sources(workspace: Workspace) -> Iterator[Diagnosis]:
    for market in MARKET_IDS:
        source = workspace.settings.markets[market].source
        try:
            live = live_source(workspace.market(market))
            for connect in live.CLIENTS if live else ():
                with connect(workspace):
                    pass
        except InputError as error:
            yield Diagnosis("fault", "source", f"{market}: {error}")
        else:
            ready = f"{source} has what it needs. --live tries it."
            yield Diagnosis("ok", "source", f"{market}: {ready if live else 'files.'}")


def _filings(workspace: Workspace) -> Diagnosis:
    if not workspace.settings.sources.filings.minutes:
        return Diagnosis("ok", "filings", "None are fetched: sources.filings.minutes is 0.")
    if not workspace.secret(KEY_NAME):
        return Diagnosis("ok", "filings", f"jp: none are fetched without {KEY_NAME} in .env.")
    try:
        with edinet.connect(workspace):
            return Diagnosis("ok", "filings", f"jp: {KEY_NAME} is set. --live tries it.")
    except InputError as error:
        return Diagnosis("warning", "filings", f"jp: {error}")


def _model(workspace: Workspace) -> Iterator[Diagnosis]:
    settings = workspace.settings.evaluator
    if settings.track == "rules":
        yield Diagnosis("ok", "model", "None is asked: evaluator.backend is `rules`.")
        return
    try:
        obstacle = estimates.obstacle(workspace)
    except InputError:
        return  # of the rubric, which has its own line
    if obstacle:
        yield Diagnosis("warning", "model", f"Nights run without evaluations. {obstacle}")
    else:
        yield Diagnosis("ok", "model", f"{settings.backend} has what it needs. --live tries it.")
    if settings.notes.per_night:
        try:
            read_prompt(workspace.home, "writer", settings.writer.prompt_version)
        except UnavailableError as error:
            yield Diagnosis("warning", "model", f"Nights write no notes. {error}")
    for model in sorted({getattr(settings, role).model for role in (*settings.roles, "writer")}):
        try:
            price = Tariff(settings).price(model)
        except UnavailableError as error:
            yield Diagnosis("warning", "prices", str(error))
        else:
            rates = f"${price.input:g} in and ${price.output:g} out, per million tokens"
            yield Diagnosis("ok", "prices", f"{model} is counted at {rates}.")


def _store(workspace: Workspace) -> Iterator[Diagnosis]:
    try:
        with reading(workspace) as store:
            require_own(workspace, with_checksum=True)
            store.database.require_sound()
            parquet.require_sound(store.root, parquet.checksums(store.database))
            findings, problems = list(_files(store)), read_status(workspace, store).problems
    except MeigaraError as error:
        yield Diagnosis("fault", "store", str(error))
        return
    yield from findings
    for problem in problems:
        yield Diagnosis("warning", problem.market or "status", f"{problem.message} {problem.mend}")


def _files(store: Store) -> Iterator[Diagnosis]:
    if damaged := parquet.failing(store.root, reports.checksums(store.database)):
        error = parquet.DamagedFileError(*(store.root / path for path in damaged))
        yield Diagnosis("warning", "store", str(error))
    else:
        yield Diagnosis("ok", "store", "The database and every file that it lists are sound.")
    if unknown := store.leftovers.unknown(parquet.FOLDER):
        text = (
            f"The database does not list {len(unknown)} of the Parquet files, such as {unknown[0]}."
            " They are neither used nor deleted. If it is an older copy, restore a backup."
        )
        yield Diagnosis("warning", "store", text)


def _backup_disk(workspace: Workspace) -> Diagnosis:
    try:
        backup.require_mounted(workspace)
    except StoreError as error:
        return Diagnosis("fault", "disk", str(error))
    return _disk(workspace, backup.folder_of(workspace).path)


def _privacy(workspace: Workspace) -> Iterator[Diagnosis]:
    paths = backup.private_paths(workspace)
    private.restrict(paths)
    if exposed := next(filter(private.is_exposed, paths), None):
        mend = "Its disk or its owner does not let Meigara change that."
        yield Diagnosis("warning", "privacy", f"Other users can read {exposed}. {mend}")


def _disk(workspace: Workspace, folder: Path) -> Diagnosis:
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Diagnosis(
            "fault", "disk", f"{folder} cannot be written. Mend it, or its permissions."
        )
    database = workspace.data_dir / DATABASE_FILE
    size = database.stat().st_size if database.exists() else 0
    needed = max(_LEAST_FREE_BYTES, _FREE_PER_DATABASE_BYTE * size)
    free = shutil.disk_usage(existing).free
    if free < needed:
        text = f"Only {free / 1e6:,.0f} MB is free for {folder}. Keep {needed / 1e6:,.0f} MB free."
        return Diagnosis("fault", "disk", text)
    return Diagnosis("ok", "disk", f"{free / 1e9:,.1f} GB is free for {folder}.")


def _targets(workspace: Workspace, send_test: bool, live: bool) -> Iterator[Diagnosis]:
    labels = workspace.settings.notify.recipients
    if not labels:
        mend = "Set MEIGARA_NOTIFY__URLS in .env."
        yield Diagnosis(
            "warning", "messages", f"With no target, a failed night goes unnoticed. {mend}"
        )
    unusable = messages.unusable_targets(workspace)
    tried = [label for label, target in labels.items() if send_test or (live and target.own)]
    outcomes = messages.send_test(workspace, tried) if tried else {}
    for label in labels:
        if label in unusable:
            mend = "Compare it with apprise's form for that service."
            yield Diagnosis("fault", "messages", f"{label}: its URL cannot be used. {mend}")
        elif label not in outcomes:
            yield Diagnosis("ok", "messages", f"{label}: its URL is usable. --send-test tries it.")
        elif cause := outcomes[label].cause:
            yield Diagnosis(
                "fault", "messages", f"{label}: {cause}. Check its URL and the network."
            )
        else:
            yield Diagnosis("ok", "messages", f"{label}: the test message was accepted.")
    if send_test and (beat := messages.heartbeat(workspace)):
        if beat.cause:
            yield Diagnosis(
                "fault", "heartbeat", f"It failed: {beat.cause}. Check notify.heartbeat_url."
            )
        else:
            yield Diagnosis("ok", "heartbeat", "The monitor answered.")
