"""How the package behaves in its process: symbols, imports, garbage, the GIL and signals."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import tailrace as tf


def run(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_the_extension_exports_only_its_entry_point():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", tf._core.__file__], text=True)
    assert [line.split()[-1] for line in listing.splitlines()] == ["PyInit__core"]
    assert "libtensorflow" not in subprocess.check_output(["ldd", tf._core.__file__], text=True)


def test_first_use_and_errors_make_no_garbage():
    code = """
import gc, expressions, tailrace as tf
expressions.operands(tf)
gc.collect()
gc.freeze()
gc.disable()
for text in expressions.EXPRESSIONS:
    expressions.evaluate(tf, text)
    if gc.collect():
        print(text)
"""
    assert run(code) == ""


def test_other_threads_run_while_an_op_waits(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    # The writer needs the GIL, and the op cannot finish without the writer.
    writer = threading.Timer(0.05, pipe.write_text, ["done"])
    writer.start()
    assert tf.io.read_file(pipe).numpy() == b"done"
    writer.join()


def test_threads_share_a_variable():
    total = tf.Variable(tf.zeros([2000]))

    def add():
        for _ in range(200):
            total.assign_add(tf.ones([2000]) * 1)

    threads = [threading.Thread(target=add) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert tf.reduce_all(total == 800)


def test_exit_is_clean_while_a_daemon_thread_computes():
    code = """
import threading, time, numpy as np, tailrace as tf
def work():
    while True:
        tf.matmul(np.ones((64, 64)), np.ones((64, 64)))
threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
print("done")
"""
    assert run(code) == "done"
