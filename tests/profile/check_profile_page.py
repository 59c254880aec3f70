"""The page of `tailrace profile --html`, in Chromium. scripts/checks/profile-page runs this."""

import csv
import html
import json
import re

import tailrace as tf
from browser import ODD, main_of
from project import tailrace

# What a script passes to note() is what the test sees.
HELPERS = """
const notes = [];
const note = (value) => notes.push(value);
const all = (selector) => [...document.querySelectorAll(selector)];
const press = (text) => all("button").find((button) => button.textContent === text).click();
const canvas = () => all("canvas")[0];
const range = () => all("output")[0].textContent;
const ink = () => new Set(canvas().getContext("2d").getImageData(200, 30, 800, 60).data).size;
function point(kind, x, y, more = {}) {
  const box = canvas().getBoundingClientRect();
  const at = { clientX: box.left + x * box.width, clientY: box.top + y, ...more };
  canvas().dispatchEvent(new (kind === "wheel" ? WheelEvent : PointerEvent)(kind, at));
}
"""


def draw(folder, *arguments, then):
    page = folder / "page.html"
    tailrace("profile", *arguments, "--html", page)
    report = "main.append(html('pre', {}, JSON.stringify(notes)))"
    main = main_of(page, f"{HELPERS} try {{ {then} }} catch (e) {{ note(e.stack) }} {report}")
    return main, json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", main)[1]))


def write_rank(root, rank, steps):
    """Rank 2 computes for longest, and the others wait for it."""
    folder = root / f"host_{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT"
    folder.mkdir(parents=True)
    (folder.parent / f"profiler_info_{rank}.json").write_text(json.dumps({"rank_id": rank}))
    work = 800 if rank == 2 else 400
    rows = [("Step Id", "Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)")]
    for step in range(steps):
        at, name = 10**15 + 1000 * step, f"hcom_allReduce__1_{step}_1"
        rows += [
            (step, ODD, ODD, "AI_CORE", at, work),
            (step, "add", "Add", "AI_VECTOR_CORE", at + work + 5, 20),
            (step, name, "hcom_allReduce_", "COMMUNICATION", at + work + 30, 900 - work),
        ]
    with open(folder / "kernel_details.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)


def test_ranks_tables_and_odd_names(tmp_path):
    for rank in range(4):
        write_rank(tmp_path / "run", rank, steps=20)
    script = """
        note([all(".heat .cell").length, all(".heat .slow")[0].textContent, rankPicker.value]);
        all(".heat .row")[1].click();
        note([rankPicker.value, all(".steps button").length]);
        const firstType = () => rankView.querySelector("td").textContent;
        press("Total"); note(firstType());
        press("Total"); note(firstType());
        press("All ranks"); press("Zoom in"); note(ink() > 3);
    """
    main, notes = draw(tmp_path, tmp_path / "run", "--diff", tmp_path / "run", then=script)
    assert notes == [[80, "rank 2", "rank 2"], ["rank 1", 20], ODD, "Add", True]
    assert "<img" not in re.sub(r'title="[^"]*"', "", main)
    assert main.startswith('<section class="card verdict findings">')
    assert "Comparison, per step" in main


def test_the_timeline_zooms(tmp_path):
    with tf.profiler.experimental.Profile(tmp_path / "run"):
        for step in range(3):
            with tf.profiler.experimental.Trace(ODD, step_num=step):
                tf.exp(tf.ones([1 << 20]))
    script = """
        note(range());
        point("wheel", 0.5, 50, { deltaY: -200 }); note(range());
        press("Show all"); note(range());
        all(".steps button")[1].click(); note(range());
        point("pointermove", 0.6, 50); note(all(".tip b")[0].textContent);
    """
    main, (whole, zoomed, again, step, tip) = draw(tmp_path, tmp_path / "run", then=script)
    assert whole == again
    assert len({whole, zoomed, step}) == 3
    assert tip == ODD
    assert "GFLOP/s" in main


def test_a_big_run_stays_quick_to_draw(tmp_path):
    for rank in range(20):
        write_rank(tmp_path / "run", rank, steps=4000)
    script = """
        press("All ranks");
        const start = performance.now();
        for (let i = 0; i < 10; ++i) press("Zoom in");
        note((performance.now() - start) / 10);
        note(all("*").length);
    """
    main, (frame_ms, elements) = draw(tmp_path, tmp_path / "run", then=script)
    assert frame_ms < 200
    assert elements < 5000
    assert "shortest spans" in main
