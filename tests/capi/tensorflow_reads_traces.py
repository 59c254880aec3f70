"""TensorFlow parses a traced run's RunMetadata, and draws its timeline. Run it with its Python.

usage: tensorflow_reads_traces.py LIBTAILRACE
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.client import timeline

sys.path.insert(0, str(Path(__file__).parents[1] / "recorded"))
import recorder
from graph_client import Session

tf1 = tf.compat.v1

with tf.Graph().as_default() as graph:
    x = tf1.placeholder(tf.float32, [2, 3], "x")
    product = tf.matmul(x, np.ones([3, 4], np.float32), name="product")
    tf.cumsum(tf.nn.relu(product, "active"), name="sums")

session = Session(Path(sys.argv[1]).resolve(), graph.as_graph_def().SerializeToString())
options = tf1.RunOptions(trace_level=tf1.RunOptions.FULL_TRACE).SerializeToString()
feeds = {"x:0": recorder.encode(np.ones([2, 3]), tf.float32)}
before = time.time_ns() // 1000
metadata = tf1.RunMetadata.FromString(session.metadata_of(options, feeds, ["sums:0"]))
after = time.time_ns() // 1000

(device,) = metadata.step_stats.dev_stats
assert device.device == "/job:localhost/replica:0/task:0/device:CPU:0"
assert [node.node_name for node in device.node_stats] == ["active", "sums"]
assert device.node_stats[0].timeline_label.endswith("(product)")
for node in device.node_stats:
    assert (
        before <= node.all_start_micros <= node.all_start_micros + node.all_end_rel_micros <= after
    )
    assert tf.TensorShape(node.output[0].tensor_description.shape) == [2, 4]
events = json.loads(timeline.Timeline(metadata.step_stats).generate_chrome_trace_format())
assert "Cumsum" in {event["name"] for event in events["traceEvents"]}
print("TensorFlow reads the trace")
