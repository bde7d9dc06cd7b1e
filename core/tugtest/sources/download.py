"""Downloading a public set from its pinned commit. Files that have arrived are never fetched again."""

import hashlib
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

import pooch
import requests

from tugtest import room
from tugtest.errors import InputError
from tugtest.sources.files import read_json
from tugtest.sources.public import PublicFile, PublicSet

# What is being fetched, and how much of the whole set is done.
Progress = Callable[[str, float], None]

MIRROR_VARIABLE = "TUGTEST_DATA_MIRROR"
_HOST = "https://raw.githubusercontent.com"
_CONNECTIONS = 8
_TIMEOUT = (10, 30)


def download(public: PublicSet, progress: Progress) -> None:
    """`progress` is called on the caller's thread, and may raise to stop the download."""
    room.check_host_only("Downloading a set")
    pooch.get_logger().setLevel("WARNING")
    # The list of tables is one small file among many.
    share = (0.05 if public.tables else 1) / len(public.files)
    for index, file in enumerate(public.files):
        meter = _Meter(progress, file.local, index * share, share)
        progress(file.local, meter.start)
        _fetch(public, file, meter)
    if public.tables:
        _fetch_tables(public, progress, share * len(public.files))
        public.finished_mark.touch()
    progress("done", 1.0)


def _fetch_tables(public: PublicSet, progress: Progress, start: float) -> None:
    names = list(read_json(public.folder / public.files[0].local))
    folder = Path(public.tables).name
    # Their commit pins these files; no checksums are published for them.
    files = [PublicFile(f"{public.tables}/{name}", f"{folder}/{Path(name).name}", "") for name in names]
    missing = [file for file in files if not (public.folder / file.local).exists()]
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        pending = [pool.submit(_fetch, public, file, None) for file in missing]
        for done, future in enumerate(as_completed(pending), len(files) - len(missing) + 1):
            future.result()
            progress(f"{done:,} of {len(files):,} tables", start + (1 - start) * done / len(files))
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass
class _Meter:
    """The part of a progress bar's interface that pooch calls."""

    progress: Progress
    label: str
    start: float
    share: float
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        # The total is that of the compressed file, or unknown.
        self.progress(self.label, self.start + self.share * self.done / max(self.total, self.done, 1))

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.progress(self.label, self.start + self.share)


def _fetch(public: PublicSet, file: PublicFile, meter: _Meter | None) -> None:
    host = os.environ.get(MIRROR_VARIABLE, _HOST).rstrip("/")
    url = f"{host}/{public.repository}/{public.commit}/{quote(file.remote)}"
    target = public.folder / file.local
    http = pooch.HTTPDownloader(progressbar=meter or False, chunk_size=2**16, timeout=_TIMEOUT)

    def checked(url: str, output: str, owner: object) -> None:
        http(url, output, owner)
        if not _is_intact(Path(output), file):
            raise InputError(
                f"{public.title}: {file.local} arrived with the wrong checksum, and was not kept. A proxy or "
                "a network's sign-in page may have answered in its place. Try again, or on another network."
            )

    try:
        if target.exists() and not _is_intact(target, file):
            target.unlink()
        target.parent.mkdir(parents=True, exist_ok=True)
        pooch.retrieve(url, None, fname=target.name, path=target.parent, downloader=checked)
    except requests.RequestException as error:
        raise InputError(f"{public.title}: {_explain(error, url)}") from error
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}. Free some space, or set TUGTEST_HOME.") from error


def _is_intact(path: Path, file: PublicFile) -> bool:
    kind, _, expected = file.checksum.partition(":")
    data = path.read_bytes()
    if kind == "git":
        return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest() == expected
    if kind == "sha256":
        return hashlib.sha256(data).hexdigest() == expected
    return bool(data) and not re.match(rb"\s*<(?:!doctype|html)", data, re.I)


def _explain(error: requests.RequestException, url: str) -> str:
    host, name = urlsplit(url).hostname, url.rpartition("/")[2]
    again = "What has arrived is kept, so trying again goes on from there."
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        wait = " Wait a few minutes." if status == 429 or status >= 500 else ""
        return f"{host} answered {status} {error.response.reason} for {name}.{wait} {again}"
    if isinstance(error, ValueError):
        return f"{MIRROR_VARIABLE} must be an address that starts with http:// or https://."
    if isinstance(error, requests.exceptions.SSLError):
        return f"the certificate of {host} was not trusted. Behind a proxy, set REQUESTS_CA_BUNDLE. {again}"
    return f"can't reach {host}, or the connection broke. Are you offline? {again}"
