"""The required ops exist, and give TensorFlow's recorded results."""

import ctypes
import re
import subprocess
import sys

from project import BUILD, SHARED, needs_shared

pytestmark = needs_shared

LIBRARY = BUILD / "lib/libtailrace.so"
REQUIRED = SHARED / "ops/required.txt"


def test_every_required_op_exists():
    library = ctypes.CDLL(str(LIBRARY))

    def call(name, *args):
        function = getattr(library, name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*args))

    status, options = call("TF_NewStatus"), call("TFE_NewContextOptions")
    context = call("TFE_NewContext", options, status)
    missing = []
    for name in REQUIRED.read_text().split():
        if op := call("TFE_NewOp", context, name.encode(), status):
            library.TFE_DeleteOp(op)
        else:
            missing.append(name)
    library.TFE_DeleteContext(context)
    library.TFE_DeleteContextOptions(options)
    library.TF_DeleteStatus(status)
    assert missing == []


def test_recorded_cases_pass():
    replay = [sys.executable, SHARED / "ops/replay.py", LIBRARY, SHARED / "ops/cases"]
    done = subprocess.run([*replay, "--ops-file", REQUIRED], capture_output=True, text=True)
    counts = re.search(r"^(\d+) passed, (\d+) failed$", done.stdout, re.MULTILINE)
    assert counts, done.stdout + done.stderr
    passed, failed = map(int, counts.groups())
    assert passed > 0 and failed == 0, done.stdout
