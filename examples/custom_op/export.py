"""Has TensorFlow export model/, which uses the ops: python export.py ops.so"""

import sys
from pathlib import Path

import tensorflow as tf

ops = tf.load_op_library(str(Path(sys.argv[1]).resolve()))


def serve(x: tf.Tensor) -> dict[str, tf.Tensor]:
    return {"zeroed": ops.namespace_zero_out(x), "sums": ops.sliding_window(x, width=3)}


model = tf.Module()
model.serve = tf.function(serve, input_signature=[tf.TensorSpec([None], tf.int32)])
tf.saved_model.save(model, str(Path(__file__).parent / "model"), signatures=model.serve)
