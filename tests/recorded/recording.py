"""The stored form of a family of scenarios: gzipped JSON, with bytes as Latin-1 text.

A scenario has `graph` (a GraphDef), `ops`, `files` and `runs`. A run has `line`, `feeds`,
`fetches`, `targets`, and then `outputs` or `error` (a TF_Code). A tensor has `dtype`, `shape`, and
`data` or, for strings, `items`.
"""

import gzip
import json
from pathlib import Path

SCENARIOS = Path(__file__).resolve().parent / "scenarios"
RECORDINGS = SCENARIOS.with_name("recordings")


def to_text(data):
    return data.decode("latin-1")


def to_bytes(text):
    return text.encode("latin-1")


def families():
    return sorted(path.stem for path in SCENARIOS.glob("*.py"))


def load(family):
    path = RECORDINGS / f"{family}.json.gz"
    return json.loads(gzip.decompress(path.read_bytes())) if path.exists() else {}


def store(family, scenarios):
    text = json.dumps(scenarios, ensure_ascii=False, separators=(",", ":"))
    (RECORDINGS / f"{family}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
