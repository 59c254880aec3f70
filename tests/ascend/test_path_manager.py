import os
from pathlib import Path
from unittest import mock

import pytest

from tailrace.profiler import FRAMEWORK_DIR
from tailrace.profiler import ProfilerPathManager as Paths

CANN = "./a/PROF_1_2_3x"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*paths):
    """Those that end in a slash are folders."""
    for path in paths:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if not path.endswith("/"):
            Path(path).touch()


@pytest.mark.parametrize(
    ("method", "folder", "decoy", "found"),
    [
        (Paths.get_fwk_path, "./a", "./a/framework/", f"./a/{FRAMEWORK_DIR}/"),
        (Paths.get_cann_path, "./a", "./a/PROF_1_2_/", "./a/PROF_1_2_3x.old/"),
        (Paths.get_cann_path, "a/", "a/PROF_1_2_3", "a/PROF_4_5_6/"),
        (Paths.get_plt_dir_path, "./a", "./a/PLATFORM_x/", "./a/PLATFORM_12/"),
        (Paths.get_info_file_path, "./a", "./a/profiler_info_.json", "./a/profiler_info.json"),
        (Paths.get_info_file_path, "a//", "a/profiler_info.json.x", "a//profiler_info_7.json.x"),
        (Paths.get_info_path, "./a", "host/info.json", f"{CANN}/host/info.json"),
        (
            Paths.get_host_start_log_path,
            "./a",
            "host/host_start.log",
            f"{CANN}/host/host_start.log",
        ),
        (Paths.get_host_path, CANN, "host/", f"{CANN}/host/"),
        (Paths.get_start_info_path, CANN, f"{CANN}/device_1/", f"{CANN}/device_1/start_info.1"),
        (
            Paths.get_start_info_path,
            CANN,
            f"{CANN}/device_1_3/start_info.1",
            f"{CANN}/host/start_info",
        ),
    ],
)
def test_one_path_is_found_and_joined_as_given(method, folder, decoy, found):
    make(folder + "/", decoy)
    assert method(folder) == ""
    make(found)
    assert method(folder) == found.rstrip("/")


def test_devices():
    make("c/device/", "c/device_x/", "c/device_2", "c/device_0/", "c/device_11/")
    assert sorted(Paths.get_device_path(cann_path=Path("c"))) == ["c/device_0", "c/device_11"]
    assert sorted(Paths.get_device_id("c")) == [0, 11]
    make("c/device_1_3/")
    assert (len(Paths.get_device_path("c")), Paths.get_device_id("c")) == (3, [])


def test_an_empty_argument_is_not_the_working_directory():
    make("host/start_info", "device_0/", "FRAMEWORK/", "analyze/x")
    assert Paths.get_host_path("") == Paths.get_start_info_path("") == Paths.get_fwk_path("") == ""
    assert Paths.get_device_path("") == Paths.get_device_id("") == []
    assert Paths.get_analyze_all_file("", "analyze") == []


def test_ranks_are_the_folder_or_its_children():
    make("r/a/FRAMEWORK/", "r/b/PROF_1_2_3/", "r/c/ASCEND_PROFILER_OUTPUT/", "r/d/e/FRAMEWORK/")
    assert sorted(Paths.get_profiler_path_list("./r")) == ["./r/a", "./r/b"]
    assert Paths.get_profiler_path_list("r/a/") == ["r/a/"]
    assert Paths.get_profiler_path_list("absent") == []


def test_listings_hold_every_entry():
    odd = os.fsdecode(b"\xff.db")
    make(f"c/analyze/{odd}", "c/analyze/folder/")
    expected = [f"c/analyze/{name}" for name in os.listdir("c/analyze")]
    assert Paths.get_analyze_all_file("c", "analyze") == expected
    assert Paths.get_output_all_file_list_by_type("c", "analyze") == expected
    assert Paths.get_database_all_file("c/analyze") == expected
    assert Paths.get_analyze_all_file("c", "analyse") == []


@pytest.mark.parametrize(
    "method",
    [
        Paths.get_cann_path,
        Paths.get_info_path,
        Paths.get_device_id,
        Paths.get_database_all_file,
        Paths.get_all_subdir,
    ],
)
def test_listing_what_is_no_folder_raises_as_python_does(method):
    make("./file")
    with pytest.raises(FileNotFoundError, match="absent"):
        method("absent")
    with pytest.raises(NotADirectoryError):
        method("file")


def test_realpath(monkeypatch):
    make("a/b/")
    os.symlink("a", "link")
    monkeypatch.setenv("HOME", os.getcwd())
    assert Paths.get_realpath("~/link/b") == os.path.realpath("a/b")
    for path in ("", "link", "~/link"):
        with pytest.raises(RuntimeError):
            Paths.get_realpath(path)


def test_depths():
    make("r/1/2/3/4/5/6/file")
    assert Paths.get_all_subdir("r")[-1] == "r/1/2/3/4/5"
    assert Paths.get_all_subdir("r", max_depth=2, cur_depth=1) == ["r/1", "r/1/2"]
    assert list(Paths.walk_with_depth("r/", 1)) == [("r/", ["1"], []), ("r/1", ["2"], [])]
    assert list(Paths.walk_with_depth("r", 10, False)) == list(os.walk("r", False))
    assert list(Paths.walk_with_depth(Path("r"))) == []


def test_links_are_followed_but_not_round_a_cycle():
    make("r/a/", "other/b/")
    os.symlink("..", "r/a/up")
    os.symlink("../other", "r/link")
    assert sorted(Paths.get_all_subdir("r", 1000)) == ["r/a", "r/a/up", "r/link", "r/link/b"]
    walked = [level[0] for level in Paths.walk_with_depth("r", 1000, followlinks=True)]
    assert sorted(walked) == ["r", "r/a", "r/link", "r/link/b"]


def test_permissions_come_from_os_stat():
    for mode, expected in [(0o755, False), (0o775, True), (0o702, True)]:
        with mock.patch("os.stat", return_value=mock.Mock(st_mode=mode)):
            assert Paths.path_is_other_writable("anything") is expected
    for owner, expected in [(0, True), (os.getuid(), True), (os.getuid() + 1, False)]:
        with mock.patch("os.stat", return_value=mock.Mock(st_uid=owner)):
            assert Paths.check_path_permission("anything") is expected
