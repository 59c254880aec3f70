"""The manual's code samples, run as they stand.

A page's samples run in order, in one folder that has the checkout's `examples` and `build`. Blocks
marked `console` install things or need the reader's own files, and `text` is output or a synopsis.
"""

import os
import re
import subprocess
import sys

import pytest

from project import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN = {"console", "text"}

FLAGS = "$(pkg-config --cflags --libs prefix/lib/pkgconfig/tailrace.pc)"
LINK = f"{FLAGS} -Wl,-rpath,$PWD/prefix/lib"
INSTALL = "cmake --install build --prefix prefix >/dev/null"
# For each language: the sample's file, and what runs it.
RUNNERS = {
    "sh": ("sample.sh", "bash -euo pipefail sample.sh"),
    "python": ("sample.py", f"{sys.executable} sample.py"),
    "c": ("sample.c", f"{INSTALL} && cc -Wall -Werror sample.c {LINK} && ./a.out"),
    "cpp": ("sample.cc", f"{INSTALL} && c++ -std=c++20 -Wall -Werror sample.cc {LINK} && ./a.out"),
    "java": ("Sample.java", "java -cp build/java/tailrace.jar Sample.java"),
}


def blocks(page):
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL)


def samples(page):
    return [(language, code) for language, code in blocks(page) if language not in NOT_RUN]


@pytest.mark.parametrize("page", [*filter(samples, PAGES)], ids=lambda page: page.name)
def test_the_samples_run(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(BUILD)
    path = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"
    for language, code in samples(page):
        assert language in RUNNERS, f"this block needs a language:\n{code}"
        name, command = RUNNERS[language]
        (tmp_path / name).write_text(code)
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=tmp_path,
            env={**os.environ, "PATH": path, "CXXFLAGS": "-O0"},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:\s]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
