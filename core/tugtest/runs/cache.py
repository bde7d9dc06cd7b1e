"""The reply cache, under the keys that `Model.cache_key` gives."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from sqlite3 import Connection
from typing import Any

from tugtest.models.base import Reply
from tugtest.runs.store import Store


class ReplyCache:
    """`owner` is a run's id, or `set_owner(...)` for clicks: deleting it deletes the replies only it used."""

    def __init__(self, store: Store, owner: str) -> None:
        self.store = store
        self.owner = owner

    def get(self, keys: Collection[str]) -> dict[str, Reply]:
        sql = "select key, reply from replies where key in (select value from json_each(?))"
        found = self.store.query(sql, [json.dumps(list(keys))], decode=["reply"])
        return {row["key"]: _reply(row["reply"]) for row in found}

    def put(self, new: Mapping[str, Reply], reused: Collection[str] = ()) -> None:
        # A question that was asked before needs no write, so it waits for no writer and no free space.
        if not new and self._owns(reused):
            return
        with self.store.writing() as db:
            db.executemany(
                "insert or ignore into replies values (?, ?)",
                [(key, json.dumps(asdict(reply), separators=(",", ":"))) for key, reply in new.items()],
            )
            add_owner(db, self.owner, [*new, *reused])

    def _owns(self, keys: Collection[str]) -> bool:
        sql = """select 1 from json_each(?) as asked
                 where not exists (select 1 from reply_owners where owner = ? and key = asked.value)"""
        return not self.store.query(sql, [json.dumps(list(keys)), self.owner])


def set_owner(data_name: str) -> str:
    return f"set:{data_name}"


def add_owner(db: Connection, owner: str, keys: Collection[str]) -> None:
    db.executemany("insert or ignore into reply_owners values (?, ?)", [(owner, key) for key in keys])


def forget_replies(db: Connection, owner: str) -> None:
    """Delete the replies and rewordings that nothing else has asked for. Call inside `Store.erasing`."""
    only_its = """select key from reply_owners as own where owner = :owner
                  and not exists (select 1 from reply_owners where key = own.key and owner != :owner)"""
    db.execute(f"delete from replies where key in ({only_its})", {"owner": owner})
    db.execute(f"delete from rewordings where original || source in ({only_its})", {"owner": owner})
    db.execute("delete from reply_owners where owner = ?", [owner])


def _reply(fields: dict[str, Any]) -> Reply:
    if fields["logprobs"] is not None:
        fields["logprobs"] = tuple(fields["logprobs"])
    return Reply(**fields)
