"""An installed Tailrace, as other projects use it."""

import os
import subprocess

import pytest

from project import BUILD, DEMO_MODEL, ROOT


def run(*command, status=0, **environment):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, env={**os.environ, **environment}
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after installing, so that no absolute path in it works."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_an_example_builds_with_find_package(prefix, tmp_path, language):
    flags = "-Wall -Wextra -Wpedantic -Werror"
    source = ROOT / "examples" / language
    configure = ["cmake", "-GNinja", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"]
    run(*configure, CFLAGS=flags, CXXFLAGS=flags)
    run("cmake", "--build", tmp_path)
    done = run(tmp_path / "digits", DEMO_MODEL)
    assert (done.stdout, done.stderr) == ("It is a 7.\n", "")
    assert "absent" in run(tmp_path / "digits", tmp_path / "absent", status=1).stderr


def test_the_c_example_builds_with_pkg_config(prefix, tmp_path):
    query = ["pkg-config", "--cflags", "--libs", "tailrace"]
    flags = run(*query, PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig")).stdout.split()
    run("cc", ROOT / "examples/c/digits.c", *flags, "-o", tmp_path / "digits")
    done = run(tmp_path / "digits", DEMO_MODEL, LD_LIBRARY_PATH=str(prefix / "lib"))
    assert done.stdout == "It is a 7.\n"


@pytest.mark.parametrize(
    "name", ["bin/tailrace", "lib/libtailrace.so", "lib/tailrace/compat/lib/libtensorflow.so.2"]
)
def test_private_libraries_come_from_the_prefix(prefix, name):
    lines = run("ldd", prefix / name).stdout.splitlines()
    private = [line for line in lines if "libtailrace-" in line]
    assert private
    assert all(f"=> {prefix}/" in line for line in private)


def test_nothing_takes_the_place_of_an_installed_tensorflow(prefix):
    found = [path.relative_to(prefix) for path in prefix.rglob("*tensorflow*")]
    assert found
    assert {path.parts[:2] for path in found} <= {("lib", "tailrace"), ("include", "tailrace")}
