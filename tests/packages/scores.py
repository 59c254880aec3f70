"""Prints an MNIST model's scores. usage: scores.py MODEL IMAGES    (raw float32)"""

import sys

import numpy as np

import tailrace as tf

assert tf.__file__.startswith(sys.prefix)
serve = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
images = np.fromfile(sys.argv[2], np.float32).reshape(-1, 28, 28)
print(*serve(input=images)["softmax"].numpy().flat)
