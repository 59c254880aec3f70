"""The libraries, headers and pkg-config file that replace libtensorflow's."""

import csv
import ctypes as c
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from project import BUILD, ROOT, SHARED, needs_shared

HERE = Path(__file__).parent
COMPAT = BUILD / "compat"
DROP_IN = COMPAT / "lib/libtensorflow.so.2"
PINNED = (HERE / "exported_symbols.txt").read_text().split()
CLIENTS = {"cppflow", "rust", "graft", "tfjs-node", "ffmpeg", "essentia", "legacy-jni"}


def output_of(*command, **environment):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env={**os.environ, **environment}
    )
    assert done.returncode == 0, done.stdout[-200:] + done.stderr
    return done.stdout


def exported(library):
    lines = output_of("nm", "--dynamic", "--defined-only", library).splitlines()
    return sorted(line.split()[2] for line in lines if line.split()[1] != "A")


def declared_functions():
    """Maps each function's name to the text of its parameters."""
    text = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    functions = dict(re.findall(r"^TF_CAPI_EXPORT[^(]*?(\w+)\(([^;]*)\);", text, re.MULTILINE))
    del functions["TF_InitKernel"]  # Op libraries define it.
    return functions


def test_exactly_the_pinned_symbols_are_exported():
    assert exported(BUILD / "lib/libtailrace.so") == PINNED
    assert exported(DROP_IN) == sorted(f"{name}@@VERS_1.0" for name in PINNED)


def test_the_headers_declare_exactly_the_pinned_symbols():
    assert sorted(declared_functions()) == PINNED


@needs_shared
def test_every_function_that_a_client_uses_is_there():
    with (SHARED / "capi/c_api_symbols.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    needed = {row["symbol"] for row in rows if CLIENTS & set(row["clients"].split(","))}
    assert len(needed) > 200
    assert needed - set(PINNED) == set()


@pytest.mark.parametrize("name", ["libtensorflow.so.2", "libtensorflow_framework.so.2"])
def test_a_library_is_a_file_with_tensorflows_names(name):
    library = COMPAT / "lib" / name
    assert not library.is_symlink()
    description = output_of("readelf", "--dynamic", "--version-info", library)
    assert f"soname: [{name}]" in description
    assert "Name: VERS_1.0" in description
    assert c.CDLL(library).TF_Version


def test_a_header_compiles_on_its_own_as_c():
    headers = sorted((COMPAT / "include").rglob("*.h"))
    assert len(headers) == len(list((ROOT / "include").rglob("*.h")))
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wstrict-prototypes", "-Werror", "-fsyntax-only"]
    # The C++ API, and what `tailrace op build` compiles as C++.
    is_cpp = re.compile(r"/include/tailrace/(tailrace\.h|op_imports\.h|op/.*)$").search
    c_headers = [path for path in headers if not is_cpp(str(path))]
    output_of("cc", *flags, f"-I{COMPAT}/include", *c_headers)


# Gives each function zeros for all its arguments, but a real status. It runs in a process of its
# own, whose last word names the function that crashed.
CALL_WITH_NULLS = """
import ctypes as c, sys
library = c.CDLL(sys.argv[1])
library.TF_NewStatus.restype = c.c_void_p
class Pair(c.Structure): _fields_ = [("oper", c.c_void_p), ("index", c.c_int)]
class Big(c.Structure): _fields_ = [("room", c.c_char * 128)]
for line in sys.argv[2:]:
    name, *kinds = line.split()
    status = c.c_void_p(library.TF_NewStatus())
    values = {"status": status, "pair": Pair(), "float": c.c_float(), "word": c.c_void_p()}
    function = getattr(library, name)
    if name in ("TF_NewWhile", "TF_GetBuffer", "TF_GetOpList", "TF_OperationGetAttrMetadata"):
        function.restype = Big
    print(name, end=" ", flush=True)
    function(*[values[kind] for kind in kinds])
    print(library.TF_GetCode(status))
"""


def test_every_function_survives_null_arguments():
    def kind(name, parameter):
        if parameter.startswith("TF_Status*") and not name.endswith("Status"):
            return "status"
        by_value = {"TF_Output": "pair", "TF_Input": "pair", "float": "float"}
        return by_value.get(parameter.split()[0], "word")

    calls = {
        name: [kind(name, part.strip()) for part in text.split(",")]
        for name, text in declared_functions().items()
    }
    lines = [" ".join([name, *kinds]) for name, kinds in calls.items()]
    printed = output_of(sys.executable, "-c", CALL_WITH_NULLS, DROP_IN, *lines)
    codes = dict(line.split() for line in printed.splitlines())

    def answering(code):
        return {name for name, kinds in calls.items() if "status" in kinds and codes[name] == code}

    succeeding = {"TFE_NewContext", "TF_DeleteSession", "TF_GetAllRegisteredKernels"}
    succeeding |= {"TR_SetNumThreads", "TR_EnableCheckNumerics"}
    # These read a status, or name one in a callback's type, and set none.
    succeeding |= {"TF_OpKernelContext_Failure", "TF_OpKernelConstruction_Failure"}
    succeeding |= {"TF_OpDefinitionBuilderSetShapeInferenceFunction"}
    unsupported = {name for name in calls if re.search("Gradients|Server|Pluggable", name)}
    assert answering("0") == succeeding
    assert answering("12") == {name for name in unsupported if "Delete" not in name}
    assert len(answering("3")) > 90


@pytest.fixture(scope="module")
def built_graph(tmp_path_factory):
    """Compiles and runs a C client as a user would. Gives what it printed, and its graph's file."""
    folder = tmp_path_factory.mktemp("client")
    query = ["pkg-config", "--cflags", "--libs", "tensorflow"]
    flags = output_of(*query, PKG_CONFIG_PATH=str(COMPAT / "lib/pkgconfig")).split()
    program, graph = folder / "build_graph", folder / "graph.pb"
    output_of("cc", HERE / "build_graph.c", *flags, "-ltensorflow_framework", "-o", program)
    return output_of(program, graph, LD_LIBRARY_PATH=str(COMPAT / "lib")), graph


def test_a_c_client_builds_with_pkg_config(built_graph):
    assert re.fullmatch(r"2\.\d+\.\d+\+tailrace\.\S+ 192\n", built_graph[0])


def test_tensorflow_runs_an_exported_graph(built_graph):
    tf = pytest.importorskip("tensorflow").compat.v1
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(built_graph[1].read_bytes()), name="")
        assert session.run("y:0", {"x:0": 3}) == 192


def test_tensorflow_agrees_with_the_op_list():
    pytest.importorskip("tensorflow")
    from tensorflow.core.framework.op_def_pb2 import OpList
    from tensorflow.python.framework import op_def_registry

    class Buffer(c.Structure):
        _fields_ = (("data", c.c_void_p), ("length", c.c_size_t))

    def outline(op):
        def argument(a):
            return a.name, a.type, a.type_attr, a.number_attr, a.type_list_attr, a.is_ref

        def attribute(a):
            allowed = a.allowed_values.list
            return a.type, a.default_value, a.minimum, set(allowed.type), set(allowed.s)

        arguments = [list(map(argument, side)) for side in (op.input_arg, op.output_arg)]
        return op.name, op.is_stateful, arguments, {a.name: attribute(a) for a in op.attr}

    get_list = c.CDLL(BUILD / "lib/libtailrace.so").TF_GetAllOpList
    get_list.restype = c.POINTER(Buffer)
    buffer = get_list().contents
    ops = OpList.FromString(c.string_at(buffer.data, buffer.length)).op
    assert len(ops) > 300
    for op in ops:
        assert not op.name.startswith("_")
        assert outline(op) == outline(op_def_registry.get(op.name))
