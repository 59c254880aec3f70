import json
import os
from typing import Any

from tailrace import _core

_Path = str | os.PathLike[str]


def analyze(
    path: _Path, *, diff: _Path | None = None, trace: _Path | None = None
) -> dict[str, Any]:
    """Returns what `tailrace profile PATH --json` prints.

    `diff` names another run to compare with, and `trace` a Chrome trace to write. Damaged files
    give "warnings" in the result; a path without any profile raises errors.NotFoundError.
    """
    paths = (os.fsencode(each or "") for each in (path, diff, trace))
    report: dict[str, Any] = json.loads(_core.analyze_profile(*paths))
    return report
