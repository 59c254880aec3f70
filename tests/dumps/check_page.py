"""The page of `tailrace debug --html`, in Chromium. scripts/checks/debug-page runs this."""

import html
import math
import re

from browser import ODD, main_of
from dump_files import Dump
from project import tailrace

CLICK_LAST_OP = "[...document.querySelectorAll('.node')].at(-1).click()"


def draw(folder, *arguments, then=""):
    page = folder / "page.html"
    tailrace("debug", *arguments, "--html", page)
    return main_of(page, then)


def test_the_page_shows_everything_and_odd_text_stays_text(tmp_path):
    dump = Dump(tmp_path / "a", run_id=ODD, name=ODD, path=ODD, lines=[ODD, "second"])
    dump.trace("Neg", "neg", [-1])
    dump.trace(ODD, ODD, [math.nan], ["neg"])
    dump.trace("Exp", "exp", [math.nan], [ODD], line=2)
    Dump(tmp_path / "b").trace("Neg", "neg", [-2])

    main = draw(tmp_path, tmp_path / "a", "--diff", tmp_path / "b", then=CLICK_LAST_OP)
    text = html.escape(ODD, quote=False)
    assert "<img" not in re.sub(r'title="[^"]*"', "", main)
    assert f"<h1>{text} <code>{text}:0</code> gave the first NaN</h1>" in main
    assert "The runs part after 0 events" in main
    assert (main.count('class="period'), main.count('class="node')) == (3, 3)
    assert f"<span>1</span>{text}</div>" in main
    assert '<div class="current"><span>2</span>second</div>' in main
