"""What `tailrace profile` computes from kernel rows, as one would with pandas.

usage: python bench/ascend_with_pandas.py FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

CORE, START, LENGTH = "Accelerator Core", "Start Time(us)", "Duration(us)"
COLUMNS = {
    "Step Id": "int64",
    "Name": "category",
    "Type": "category",
    CORE: "category",
    START: "float64",
    LENGTH: "float64",
}


def union_lengths(rows: Any) -> Any:
    """For each step. The rows are in the order of their starts."""
    steps = rows["Step Id"]
    reached = rows["end"].groupby(steps).cummax().groupby(steps).shift(fill_value=0)
    return (rows["end"] - rows[START].clip(lower=reached)).clip(lower=0).groupby(steps).sum()


def analyse(path: Path) -> tuple[dict[str, Any], Any]:
    rows = pd.read_csv(path, usecols=list(COLUMNS), dtype=COLUMNS).sort_values(START)
    rows[START] -= rows[START].iloc[0]
    rows["end"] = rows[START] + rows[LENGTH]
    communicates = rows[CORE].isin(["HCCL", "COMMUNICATION"])
    kernels, calls = rows[~communicates], rows[communicates]
    ops = kernels.groupby(["Type", CORE], observed=True)[LENGTH].agg(
        count="count", total_us="sum", min_us="min", max_us="max"
    )
    computing, communication, busy = map(union_lengths, (kernels, calls, rows))
    by_step = rows.groupby("Step Id")
    steps = {
        "computing_us": computing,
        "communication_us": communication,
        "overlapped_us": computing + communication - busy,
        "free_us": by_step["end"].max() - by_step[START].min() - busy,
    }
    report = {
        "ops": ops.sort_values("total_us", ascending=False).to_dict("records"),
        "steps": pd.DataFrame(steps).to_dict("records"),
    }
    return report, calls.set_index(["Step Id", "Name"])[LENGTH]


def main(folder: str) -> None:
    ranks, calls = zip(*map(analyse, sorted(Path(folder).rglob("kernel_details.csv"))), strict=True)
    lengths = pd.concat(calls, axis=1, keys=range(len(calls)))
    waits = lengths.sub(lengths.min(axis=1), axis=0).sum(axis=1)
    slow_rank = waits.groupby(lengths.idxmin(axis=1)).sum().idxmax()
    print(json.dumps({"ranks": ranks, "slow_rank": int(slow_rank)}))


if __name__ == "__main__":
    main(sys.argv[1])
