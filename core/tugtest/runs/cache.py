"""The reply cache, under the keys that `Model.cache_key` gives."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict

from sqlite_utils import Database

from tugtest.models.base import Reply
from tugtest.runs.store import Store


class ReplyCache:
    """`owner` is a run's id, or `set_owner(...)` for clicks: deleting it deletes the replies only it used."""

    def __init__(self, store: Store, owner: str) -> None:
        self._store = store
        self._owner = owner

    def get(self, keys: Collection[str]) -> dict[str, Reply]:
        found = self._store.query(
            "select key, reply from replies where key in (select value from json_each(?))",
            [json.dumps(list(keys))],
        )
        return {row["key"]: _reply(row["reply"]) for row in found}

    def put(self, new: Mapping[str, Reply], reused: Collection[str] = ()) -> None:
        with self._store.writing() as db:
            db.conn.executemany(
                "insert or ignore into replies values (?, ?)",
                [(key, json.dumps(asdict(reply), separators=(",", ":"))) for key, reply in new.items()],
            )
            db.conn.executemany(
                "insert or ignore into reply_owners values (?, ?)",
                [(self._owner, key) for key in (*new, *reused)],
            )


def set_owner(data_name: str) -> str:
    return f"set:{data_name}"


def forget_replies(db: Database, owner: str) -> None:
    """Call inside `Store.writing`."""
    db.execute(
        """delete from replies where key in (select key from reply_owners where owner = :owner)
           and not exists (select 1 from reply_owners where key = replies.key and owner != :owner)""",
        {"owner": owner},
    )
    db.execute("delete from reply_owners where owner = ?", [owner])


def _reply(stored: str) -> Reply:
    fields = json.loads(stored)
    if fields["logprobs"] is not None:
        fields["logprobs"] = tuple(fields["logprobs"])
    return Reply(**fields)
