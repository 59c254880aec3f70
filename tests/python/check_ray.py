"""Ray Data's workers give the answers that this process does. scripts/checks/ray runs it."""

import fcntl
import os
import runpy
import socket
import struct

import numpy as np

import tailrace as tf

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

assert [name for _, name in socket.if_nameindex()] == ["lo"], "run it through scripts/checks/ray"
with socket.socket() as control:
    fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
# No usage statistics, and no search for this machine's public address.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

example = runpy.run_path("examples/ray_data/batch_inference.py")
ray = example["ray"]
no_accelerators = dict.fromkeys(["TPU", "neuron_cores", "HPU", "NPU"], 0)
ray.init("local", num_cpus=3, num_gpus=0, resources=no_accelerators, include_dashboard=False)
try:
    images = np.random.default_rng(0).uniform(0, 255, (300, 8, 8, 1)).astype(np.float32)
    serve = tf.saved_model.load("examples/digits/model").signatures["serving_default"]
    assert example["read_digits"](images) == np.argmax(serve(images)["digit"], axis=1).tolist()
finally:
    ray.shutdown()
