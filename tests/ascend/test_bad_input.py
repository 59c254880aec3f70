"""Files that were saved again, damaged or never written."""

import json
import os
import random
from decimal import Decimal

import pytest

from ascend_files import (
    CANN,
    HEADER,
    KERNELS,
    OPS,
    STEPS,
    kernel,
    only_rank,
    ops,
    span,
    steps,
    write_csv,
    write_database,
    write_rank,
    write_summaries,
)
from project import assert_fails, tailrace, tailrace_json
from tailrace import profiler

START, DURATION = HEADER.index("Start Time(us)"), HEADER.index("Duration(us)")
ROWS = [HEADER, *KERNELS]


def respelled(spell, columns=(START, DURATION)):
    return [HEADER] + [
        [spell(cell.strip()) if i in columns else cell for i, cell in enumerate(row)]
        for row in KERNELS
    ]


def with_comma(number):
    return number.replace(".", ",")


def grouped(marks):
    return lambda number: f"{Decimal(number):,}".translate(str.maketrans(",.", marks))


SEMICOLONS = {"delimiter": ";"}
SAVED_AGAIN = {
    "byte order mark": (ROWS, {"encoding": "utf-8-sig"}),
    "UTF-16 with tabs": (ROWS, {"encoding": "utf-16", "delimiter": "\t"}),
    "LF": (ROWS, {"lineterminator": "\n"}),
    "CR": (ROWS, {"lineterminator": "\r"}),
    "all quoted": (ROWS, {"quoting": 1}),
    "semicolons": (ROWS, SEMICOLONS),
    "decimal commas": (respelled(with_comma), SEMICOLONS),
    "quoted decimal commas": (respelled(with_comma), {}),
    "starts kept as text": (respelled(with_comma, [DURATION]), SEMICOLONS),
    "guarded starts": (respelled(lambda number: f'="{number}"', [START]), {}),
    "exponents": (respelled(lambda number: f"{Decimal(number):E}"), {}),
    "English thousands": (respelled(grouped(",.")), {}),
    "German thousands": (respelled(grouped(".,")), SEMICOLONS),
    "French thousands": (respelled(grouped("\u202f,")), SEMICOLONS),
    "blank rows": ([[], HEADER, [""] * 10, *KERNELS[:2], [], *KERNELS[2:], [""] * 10], {}),
    "title rows": ([["Run 7, final; really"], ["Name", "me"], [], *ROWS], SEMICOLONS),
    "sep line": ([["sep=", ""], *ROWS], SEMICOLONS),
    "index column": ([[i or "", *row, ""] for i, row in enumerate(ROWS)], {}),
    "other order": ([row[::-1] for row in ROWS], {}),
    "retyped header": ([[f" {name.upper()} " for name in HEADER], *KERNELS], {}),
    "joined slices": ([HEADER, *KERNELS[:2], HEADER, *KERNELS[2:]], {}),
}


@pytest.mark.parametrize("form", SAVED_AGAIN)
def test_a_csv_that_was_saved_again_gives_the_same_result(tmp_path, form):
    rows, options = SAVED_AGAIN[form]
    rank = only_rank(write_csv(tmp_path / "kernel_details.csv", rows, **options))
    assert (ops(rank), steps(rank), rank["warnings"]) == (OPS, STEPS, [])


def assert_lost_precision(rank):
    assert ops(rank) == OPS
    assert all(
        word in rank["warnings"][0] for word in ("kernel_details.csv", "precision", "spreadsheet")
    )


@pytest.mark.parametrize("pattern", ["{:.14E}", "{:.0f}", "{:.3f}", "{:,.0f}"])
def test_start_times_with_fifteen_digits_give_a_warning(tmp_path, pattern):
    rows = respelled(lambda number: pattern.format(round(Decimal(number), -1)), [START])
    rank = only_rank(write_csv(tmp_path / "kernel_details.csv", rows))
    assert_lost_precision(rank)
    assert "10 us" in rank["warnings"][0] and "approximate" in rank["warnings"][0]


def test_start_times_with_six_digits_give_no_steps(tmp_path):
    output = write_rank(tmp_path)
    write_csv(
        output / "kernel_details.csv", respelled(lambda number: f"{float(number):.5E}", [START])
    )
    rank = only_rank(tmp_path)
    assert_lost_precision(rank)
    assert steps(rank) == []
    write_summaries(output)
    assert steps(only_rank(tmp_path)) == STEPS


def test_numbers_that_can_be_read_in_two_ways_are_refused(tmp_path):
    rows = [HEADER, kernel("a", "A", 0, "1,893"), kernel("b", "B", 5000, "50.621")]
    assert_fails("profile", write_csv(tmp_path / "k.csv", rows), saying=["k.csv", "thousands"])
    (tmp_path / "k.csv").write_text("Name,Start Time(us),Duration(us)\na,1,5,2,5\n")
    assert_fails("profile", tmp_path / "k.csv", saying=["k.csv", "decimal mark"])


def test_rows_across_the_readers_window_are_whole(tmp_path):
    write_rank(tmp_path, kernels=[kernel('a,"\nb', "A", i * 2, 1) for i in range(20_000)])
    rank = only_rank(tmp_path)
    assert (steps(rank), rank["warnings"]) == ([(1, 20_000, 0, 0, 19_999)], [])


@pytest.mark.parametrize(
    "row",
    [
        b'1,0,2,"open,A',
        b"\0\xff junk",
        b"1,0,2,a,A,AI_CORE,17,N/A,,",
        b"1,0,2,a,A,AI_CORE,1e99,1,,",
    ],
)
def test_a_bad_row_costs_only_itself(tmp_path, row):
    path = write_rank(tmp_path) / "kernel_details.csv"
    lines = path.read_bytes().splitlines()
    path.write_bytes(b"\n".join([*lines[:3], row, *lines[3:]]))
    rank = only_rank(tmp_path)
    assert (ops(rank), steps(rank)) == (OPS, STEPS)
    [warning] = rank["warnings"]
    assert str(path) in warning and "line 4" in warning


@pytest.mark.parametrize("end", [b",40", b",400.5", b",400.5,"])
def test_a_row_that_was_cut_short_is_not_used(tmp_path, end):
    path = write_rank(tmp_path) / "kernel_details.csv"
    path.write_bytes(path.read_bytes().split(b",400.5,")[0] + end)
    rank = only_rank(tmp_path)
    assert steps(rank) == [(1, 1000.125, 0, 0, 0)]
    assert "cut short" in rank["warnings"][0]


def test_a_block_of_zeros_gets_a_warning(tmp_path):
    path = write_rank(tmp_path) / "kernel_details.csv"
    path.write_bytes(path.read_bytes().replace(b"N/A\r\n", b"\0\0\0\r\n", 1))
    assert "NUL bytes" in only_rank(tmp_path)["warnings"][0]


@pytest.mark.parametrize(
    "contents",
    [b"", b"\x00\x01 junk" * 200, b"[" * 5000, None],
    ids=["empty", "junk", "nested", "pipe"],
)
@pytest.mark.parametrize(
    "name",
    [
        "trace_view.json",
        "communication.json",
        "op_statistic.csv",
        "analysis.db",
        "../profiler_info_0.json",
    ],
)
def test_a_damaged_file_costs_only_its_own_part(tmp_path, name, contents):
    path = write_rank(tmp_path) / name
    path.unlink(missing_ok=True)
    os.mkfifo(path) if contents is None else path.write_bytes(contents)
    rank = only_rank(tmp_path)
    assert (rank["rank"], ops(rank), steps(rank)) == (0, OPS, STEPS)
    [warning] = rank["warnings"]
    assert path.name in warning


def test_a_missing_slice_is_named(tmp_path):
    for number in (8, 9, 11):
        write_csv(tmp_path / f"op_summary_slice_{number}_20250109154900.csv", ROWS)
    [warning] = only_rank(tmp_path)["warnings"]
    assert "op_summary_slice_10" in warning


def test_bad_ranks_do_not_hide_the_others_nor_show_as_zero(tmp_path):
    write_rank(tmp_path, 0)
    write_rank(tmp_path, 1, kernels=None)
    write_rank(tmp_path, 2, kernels=[])
    (write_rank(tmp_path, 3) / "kernel_details.csv").write_bytes(b"PK\3\4")
    (write_rank(tmp_path, 4, kernels=None) / "ascend_pytorch_profiler_4.db").write_text("junk" * 99)
    write_csv(
        write_rank(tmp_path, 5, kernels=None) / "step_trace_time.csv",
        [["Computing", "Communication", "Overlapped", "Free"], [0, 0, 0, 0]],
    )
    good, *bad = tailrace_json("profile", tmp_path)["ranks"]
    assert (steps(good), good["warnings"]) == (STEPS, [])
    causes = [
        "no kernel_details.csv",
        "no kernel rows",
        "save it as CSV",
        "not a database",
        "no other device data",
    ]
    for rank, cause in zip(bad, causes, strict=True):
        assert (rank["ops"], rank["steps"], rank["waited_us"]) == ([], [], None)
        assert rank["path"] in rank["warnings"][0] and cause in rank["warnings"][0]
    assert "rank 1  -     unknown" in tailrace("profile", tmp_path).stdout


def test_a_raw_folder_names_the_export_step(tmp_path):
    (tmp_path / "w_ascend_pt" / CANN / "device_0/data").mkdir(parents=True)
    (tmp_path / "w_ascend_pt/FRAMEWORK").mkdir()
    assert_fails(
        "profile", tmp_path, saying=["w_ascend_pt", "only raw data", "analyse(", "msprof --export"]
    )


def test_a_folder_that_others_can_write_gets_a_warning(tmp_path):
    write_rank(tmp_path).chmod(0o777)
    done = tailrace("profile", tmp_path, "--json")
    assert "ASCEND_PROFILER_OUTPUT' is writable by other users" in done.stderr
    assert steps(json.loads(done.stdout)["ranks"][0]) == STEPS


def test_names_stay_text(tmp_path):
    name = '</script>"\\\x1b[2J{0}\n矩阵'
    path = (
        write_rank(tmp_path, kernels=[kernel(name, name, 0, 5), kernel("?", "?", 9, 1)])
        / "kernel_details.csv"
    )
    path.write_bytes(path.read_bytes().replace(b"?", b"\xff"))
    assert [op["type"] for op in only_rank(tmp_path)["ops"]] == [name, "\\xff"]
    text = tailrace("profile", tmp_path, "--trace", tmp_path / "out.json").stdout
    assert "\x1b" not in text and "\\x1b[2J{0}" in text
    assert name in [
        event["name"] for event in json.loads((tmp_path / "out.json").read_bytes())["traceEvents"]
    ]


def test_random_damage_never_stops_the_report(tmp_path):
    write_rank(tmp_path / "run", 0)
    output = write_rank(tmp_path / "run", 1)
    (output / "trace_view.json").write_text(
        json.dumps([span("a", 1, 1, 0, 1.5, b=[{"c": None}])] * 3)
    )
    database = write_rank(tmp_path / "run", 2, kernels=None) / "ascend_pytorch_profiler_2.db"
    write_database(database)
    originals = {path: path.read_bytes() for path in [*sorted(output.iterdir()), database]}
    generator = random.Random(2)
    for _ in range(100):
        for path, original in originals.items():
            damaged = bytearray(original)
            for _ in range(1 + len(damaged) // 300):
                damaged[generator.randrange(len(damaged))] = generator.choice(b'\0\n",.-9e{]\xff')
            path.write_bytes(damaged[: generator.randrange(2 * len(damaged))])
        report = profiler.analyze(tmp_path / "run", trace=tmp_path / "out.json")
        assert steps(report["ranks"][0]) == STEPS
        assert json.loads((tmp_path / "out.json").read_text("utf-8"))["traceEvents"]
