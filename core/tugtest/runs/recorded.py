"""The recorded runs in data/recorded/: real replies of real models, kept apart from the user's store.

A recording is gzipped JSON Lines, each line a table's name and one of its rows.
"""

import gzip
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from tugtest.hashing import digest
from tugtest.paths import DATA, home
from tugtest.runs.records import Run
from tugtest.runs.store import Store

RECORDINGS = DATA / "recorded"


def recorded_store() -> Store:
    """The recordings as a store, which is unpacked on first use and can be deleted at any time."""
    return _unpacked(home(), tuple(sorted(RECORDINGS.glob("*.jsonl.gz"))))


def write_recording(store: Store, run: Run, name: str, path: Path) -> None:
    """Save a finished run, with its replies, as the recorded run `name`."""
    lines = (json.dumps(entry, separators=(",", ":")) for entry in _entries(store, run, name))
    path.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def _entries(store: Store, run: Run, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    run_id = f"recorded-{name}"
    yield "runs", {"id": run_id, "created": run.created, "status": run.status, "recorded": 1}
    for part in store.query("select * from parts where run = ? order by position", [run.id]):
        units = store.query("select key, position, rows from units where part = ?", [part.pop("id")])
        yield "parts", {**part, "run": run_id}
        yield from (("units", unit) for unit in units)
    owned = "select * from replies where key in (select key from reply_owners where owner = ?)"
    yield from (("replies", reply) for reply in store.query(owned, [run.id]))


@cache
def _unpacked(folder: Path, recordings: tuple[Path, ...]) -> Store:
    edition = digest([recording.read_bytes() for recording in recordings])[:12]
    store = Store(folder / "recorded" / f"{edition}.db")
    with store.writing() as db:
        if db.execute("select count(*) from runs").fetchone()[0]:
            return store
        part = None
        for recording in recordings:
            for line in gzip.decompress(recording.read_bytes()).splitlines():
                table, row = json.loads(line)
                if table == "units":
                    row["part"] = part
                sql = f"insert or ignore into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})"
                cursor = db.conn.execute(sql, list(row.values()))
                if table == "parts":
                    part = cursor.lastrowid
    return store
