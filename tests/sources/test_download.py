import hashlib
import json
from dataclasses import replace

import pytest

from mirror import CUT_SHORT, HANG_UP, address, serving
from support import tugtest
from tugtest.runs import catalog
from tugtest.sources import public as public_sets
from tugtest.sources.download import MIRROR_VARIABLE, download
from tugtest.sources.public import PublicFile, find_public

TABLES = [f"{number}.html.csv" for number in range(12)]


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    with serving() as server:
        monkeypatch.setenv(MIRROR_VARIABLE, server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def stand_in(mirror, monkeypatch):
    """Give a set small files of our own, with their checksums."""

    def make(name, contents, checksum=lambda data: f"sha256:{hashlib.sha256(data).hexdigest()}"):
        real = find_public(name)
        pairs = list(zip(real.files, contents, strict=True))
        small = replace(real, files=tuple(PublicFile(f.remote, f.local, checksum(data)) for f, data in pairs))
        mirror.files |= {address(real, file.remote): data for file, data in pairs}
        index = public_sets.PUBLIC_SETS.index(real)
        public_sets.PUBLIC_SETS[index] = small
        return small

    original = list(public_sets.PUBLIC_SETS)
    yield make
    public_sets.PUBLIC_SETS[:] = original


@pytest.fixture
def tabfact(stand_in, mirror):
    entry = ["there are 2 rows", None, "towns", None, "eq{count{all_rows}; 2}=True"]
    small = stand_in("tabfact", [json.dumps({name: [entry] for name in TABLES}).encode()])
    mirror.files |= {
        address(small, f"data/all_csv/{name}"): b"town#size\r\na#1\r\nb#2\r\n" for name in TABLES
    }
    return small


def test_list_shows_four_sets_with_their_licences_and_requests_nothing(mirror):
    listed = tugtest("data", "list")
    for text in ("averitec", "tabfact", "entailment-bank", "uci-credit", "CC BY-NC 4.0", "Apache-2.0"):
        assert text in listed.out
    assert [each["downloaded"] for each in tugtest("data", "list", "--json").json["public"]] == [False] * 4
    assert mirror.requested == []


def test_a_downloaded_set_is_used_by_name(tabfact):
    assert "tugtest data get tabfact" in tugtest("check", "query", "--data", "tabfact").err
    got = tugtest("data", "get", "tabfact")
    assert (got.status, got.out.strip()) == (0, str(tabfact.folder))
    assert "Licence: MIT" in got.err
    examples = tugtest("check", "query", "--data", "tabfact", "--json").json["examples"]
    assert [example["implied"] for example in examples] == [True] * len(TABLES)
    assert catalog.available("query") == ["samples", "tabfact"]
    assert "for the query task" in tugtest("check", "claim", "--data", "tabfact").err


def test_a_broken_download_resumes_without_fetching_anything_twice(tabfact, mirror):
    last = address(tabfact, f"data/all_csv/{TABLES[-1]}")
    table, mirror.files[last] = mirror.files[last], CUT_SHORT
    assert tugtest("data", "get", "tabfact").status == 2
    assert catalog.available("query") == ["samples"]
    mirror.files[last] = table
    assert tugtest("data", "get", "tabfact").status == 0
    assert len(mirror.requested) == 1 + len(TABLES) + 1
    assert (tabfact.folder / "all_csv" / TABLES[-1]).read_bytes() == table


def test_progress_rises_to_one(tabfact):
    seen = []
    download(tabfact, lambda _, done: seen.append(done))
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)
    assert len(set(seen)) > len(TABLES)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (HANG_UP, "Are you offline?"),
        (404, "answered 404"),
        (429, "Wait a few"),
        (b"sign in", "wrong checksum"),
    ],
)
def test_a_failure_is_explained_and_leaves_no_file(mirror, answer, message):
    credit = find_public("uci_credit")
    mirror.files[address(credit, credit.files[0].remote)] = answer
    failed = tugtest("data", "get", "uci-credit")
    assert failed.status == 2
    assert message in failed.err
    assert list(credit.folder.iterdir()) == []


def test_a_damaged_file_is_fetched_again(stand_in):
    credit = stand_in("uci-credit", [b"ID\n1\n"])
    tugtest("data", "get", "uci-credit")
    catalog.locate("uci-credit").write_bytes(b"damaged")
    tugtest("data", "get", "uci-credit")
    assert credit.path("uci-credit").read_bytes() == b"ID\n1\n"


def test_a_file_is_checked_against_its_git_blob_id(stand_in, mirror):
    # What `git hash-object` prints for this text.
    credit = stand_in("uci-credit", [b"hullo\n"], lambda _: "git:ce013625030ba8dba906f756967f9e9ca394464a")
    assert "wrong checksum" in tugtest("data", "get", "uci-credit").err
    mirror.files[address(credit, credit.files[0].remote)] = b"hello\n"
    assert tugtest("data", "get", "uci-credit").status == 0


def test_an_unknown_name_lists_the_sets(mirror):
    assert "averitec, tabfact, entailment-bank, uci-credit" in tugtest("data", "get", "imagenet").err
    assert mirror.requested == []


def test_the_pinned_checksums_fit_the_real_files(mirror, shared_data):
    for name in ("averitec", "entailment_bank", "uci_credit"):
        public = find_public(name)
        present = [file for file in public.files if (shared_data / name / file.local).exists()]
        mirror.files |= {
            address(public, f.remote): (shared_data / name / f.local).read_bytes() for f in present
        }
        download(replace(public, files=tuple(present)), lambda *_: None)
    assert catalog.available("claim") == ["samples", "averitec"]
    assert catalog.available("proof") == ["samples", "entailment-bank", "entailment-bank-2"]
    assert catalog.available(catalog.CASES) == ["uci-credit"]
