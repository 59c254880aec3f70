"""Building op libraries, and loading them with the command line and the C API."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from project import BUILD, ROOT, assert_fails, tailrace, tailrace_json
from text_graphs import node, placeholder, write_graph

HERE = Path(__file__).parent
EXAMPLE = ROOT / "examples/custom_op"
RUN_EXAMPLE = ("run", EXAMPLE / "model", "--input", "x=[5,4,3,2,1]")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def values(*args, **options):
    return {key: out["values"] for key, out in tailrace_json(*args, **options)["outputs"].items()}


def shifted(folder, library):
    graph = write_graph(folder, placeholder("x"), node("y", "Shift", "x", amount="f: 2"))
    return values("run", graph, "--input", "x=[1,2]", "--fetch", "y", "--op-library", library)["y"]


def test_a_model_that_tensorflow_exported_runs(example_library):
    expected = {"zeroed": [5, 0, 0, 0, 0], "sums": [12, 9, 6]}
    assert values(*RUN_EXAMPLE, "--op-library", example_library) == expected
    listed = {**os.environ, "TAILRACE_OP_LIBRARIES": f":{example_library}:{example_library}"}
    assert values(*RUN_EXAMPLE, env=listed) == expected


def test_a_model_without_its_library_says_what_to_do():
    assert_fails(*RUN_EXAMPLE, saying=["ZeroOut", "SlidingWindow", "--op-library"])


def test_the_debugger_sees_a_custom_op(example_library, tmp_path):
    window = node("sums", "SlidingWindow", "x", T="type: DT_FLOAT")
    call = ("run", write_graph(tmp_path, placeholder("x"), window), "--input", "x=[3e38,3e38]")
    flags = ("--op-library", example_library, "--check-numerics")
    assert_fails(*call, *flags, saying=["SlidingWindow", "Inf"])


def test_a_plan_does_not_trust_a_shape_function(sample_library, tmp_path):
    size = node("size", "Size", "kept", T="type: DT_FLOAT")
    graph = write_graph(tmp_path, placeholder("x", shape=[2]), node("kept", "Previous", "x"), size)
    assert values("run", graph, "--input", "x=[1,2]", "--op-library", sample_library) == {"size": 0}


def test_a_bad_environment_is_an_error():
    done = tailrace(*RUN_EXAMPLE, status=1, env={**os.environ, "TAILRACE_OP_LIBRARIES": "no.so"})
    assert "TAILRACE_OP_LIBRARIES" in done.stderr
    assert "no.so" in done.stderr


def test_a_built_library_needs_neither_runtime(example_library, c_library):
    for library in (example_library, c_library):
        imports = run("nm", "-D", "--undefined-only", library) + run("readelf", "-d", library)
        assert not [word for word in ("TF_", "TR_", "tensorflow", "tailrace") if word in imports]


def test_a_c_plugin_runs(c_library, tmp_path):
    assert shifted(tmp_path, c_library) == [3, 4]


def test_the_printed_flags_build_a_library(tmp_path):
    flags = tailrace("op", "flags").stdout.split()
    run("cc", "-shared", *flags, HERE / "c_plugin.c", "-o", tmp_path / "c.so")
    assert shifted(tmp_path, tmp_path / "c.so") == [3, 4]


@pytest.mark.parametrize("linked", [False, True])
def test_a_c_plugin_that_was_built_for_tensorflow_runs(tmp_path, linked):
    flags = ["-shared", "-fPIC", f"-I{BUILD}/compat/include"]
    if linked:
        flags += [f"-L{BUILD}/compat/lib", "-Wl,--no-as-needed"]
        flags += ["-ltensorflow", "-ltensorflow_framework"]
    run("cc", HERE / "c_plugin.c", *flags, "-o", tmp_path / "c.so")
    assert shifted(tmp_path, tmp_path / "c.so") == [3, 4]


def test_a_library_finds_a_dependency_beside_it(tmp_path):
    run("cc", "-shared", "-xc", "/dev/null", "-o", tmp_path / "libhelper.so")
    flags = {**os.environ, "LDFLAGS": "-Wl,-rpath,$ORIGIN -Wl,--no-as-needed -lhelper"}
    tailrace("op", "build", HERE / "c_plugin.c", "-o", tmp_path / "c.so", "-L", tmp_path, env=flags)
    assert shifted(tmp_path, tmp_path / "c.so") == [3, 4]


def test_an_installed_package_builds_ops(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    program = tmp_path / "prefix/bin/tailrace"
    run(program, "op", "build", HERE / "c_plugin.c", "-o", tmp_path / "c.so")
    assert shifted(tmp_path, tmp_path / "c.so") == [3, 4]

    search = f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    run("cmake", "-GNinja", "-S", EXAMPLE, "-B", tmp_path / "out", search)
    run("cmake", "--build", tmp_path / "out")
    assert values(*RUN_EXAMPLE, "--op-library", tmp_path / "out/ops.so")["sums"] == [12, 9, 6]


def test_a_failed_build_says_why(tmp_path):
    source, output = tmp_path / "bad.c", tmp_path / "bad.so"
    assert_fails("op", "build", source, "-o", output, saying=["bad.c", "does not exist"])
    source.write_text("void missing(void); void f(void) { missing(); }")
    assert_fails("op", "build", source, "-o", output, saying=["missing", "was not built"])
    assert not output.exists()
    tailrace("op", "build", source, status=2)


def test_files_that_are_not_op_libraries(c_library, tmp_path):
    def refused(path, reason):
        assert_fails(*RUN_EXAMPLE, "--op-library", path, saying=[path.name, reason])

    def compiled(name, text, *flags):
        (tmp_path / "source.cc").write_text(text)
        run("c++", "-shared", "-fPIC", *flags, tmp_path / "source.cc", "-o", tmp_path / name)
        return tmp_path / name

    refused(tmp_path / "missing.so", "No such file")
    refused(tmp_path, "not a file")
    refused(HERE / "c_plugin.c", "not a shared library")
    (tmp_path / "cut.so").write_bytes(c_library.read_bytes()[:5000])
    refused(tmp_path / "cut.so", "cut short")
    refused(compiled("empty.so", ""), "registers no op")
    refused(compiled("needy.so", "int f(); int x = f();"), "undefined symbol")
    old = "namespace tensorflow { struct OpKernel { OpKernel(); } kernel; }"
    refused(compiled("old.so", old), "rebuild with `tailrace op build`")
    later = """#include "tailrace/op_abi.h"
        #undef TR_OP_ABI_VERSION
        #define TR_OP_ABI_VERSION 1000
        #include "tailrace/op_imports.h" """
    refused(compiled("later.so", later, f"-I{ROOT}/include"), "a later Tailrace")


C_CLIENT = """
import ctypes as c, sys
class Buffer(c.Structure):
    _fields_ = [("data", c.c_void_p), ("length", c.c_size_t), ("free", c.c_void_p)]
api = c.CDLL(sys.argv[1])
api.TF_LoadLibrary.restype = c.c_void_p
api.TF_GetOpList.restype = Buffer
api.TF_GetAllOpList.restype = c.POINTER(Buffer)
library = c.c_void_p(api.TF_LoadLibrary(sys.argv[2].encode(), None))
for ops in api.TF_GetOpList(library), api.TF_GetAllOpList().contents:
    text = c.string_at(ops.data, ops.length)
    print(b"Shift" in text and b"NoKernel" in text, b"Namespace>ZeroOut" in text)
api.TF_DeleteLibraryHandle(library)
"""


def test_the_c_api_lists_the_ops(c_library, example_library, monkeypatch):
    monkeypatch.setenv("TAILRACE_OP_LIBRARIES", str(example_library))
    output = run(sys.executable, "-c", C_CLIENT, BUILD / "lib/libtailrace.so", c_library)
    assert output.split() == ["True", "False", "True", "True"]
