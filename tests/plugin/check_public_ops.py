"""Other projects' ops, on their own tests' inputs. scripts/checks/custom-ops runs it."""

import ast
import itertools
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import tailrace as tf

BUILT, SOURCES = Path(sys.argv[1]), Path(sys.argv[2])
ADDONS = SOURCES / "addons/tensorflow_addons"


def load(name):
    return tf.load_op_library(BUILT / f"{name}.so")


def their_functions(path, **names):
    """A test file's functions without their decorators, with `names` in place of its imports."""
    functions = [n for n in ast.parse(path.read_text()).body if isinstance(n, ast.FunctionDef)]
    for function in functions:
        function.decorator_list = []
    scope = {"np": np, "pytest": pytest, "tf": tf, **names}
    exec(compile(ast.Module(functions, []), path, "exec"), scope)
    return types.SimpleNamespace(**scope)


def assert_close(a, b, **_):
    a, b = np.asarray(a), np.asarray(b)
    tolerance = 1e-3 if np.float16 in (a.dtype, b.dtype) else 1e-6
    np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)


np.random.seed(0)
test_utils = types.SimpleNamespace(assert_allclose_according_to_type=assert_close)

assert_close(load("zero_out").zero_out([[1, 2], [3, 4]]), [[1, 0], [0, 0]])
assert_close(load("time_two").time_two([[1, 2], [3, 4]]), [[2, 4], [6, 8]])
print("custom-op: ZeroOut, TimeTwo")

tests = their_functions(
    ADDONS / "seq2seq/tests/beam_search_ops_test.py",
    gather_tree=load("beam_search").addons_gather_tree,
    itertools=itertools,
)
tests.test_gather_tree_one()
tests.test_bad_parent_values_on_cpu()
tests.test_gather_tree_batch()
print("Addons: GatherTree")


def distance_transform(images, dtype=tf.float32):
    batch = np.asarray(images).reshape(-1, *images.shape[-3:])
    distances = load("image").addons_euclidean_distance_transform(batch, dtype)
    return tf.constant(distances.numpy().reshape(images.shape))


tests = their_functions(
    ADDONS / "image/tests/distance_transform_test.py",
    dist_ops=types.SimpleNamespace(euclidean_dist_transform=distance_transform),
    test_utils=test_utils,
)
for dtype in (tf.float16, tf.float32, tf.float64):
    tests.test_single_binary_image(dtype)
    tests.test_batch_binary_images(dtype)
print("Addons: EuclideanDistanceTransform")

tests = their_functions(ADDONS / "image/tests/resampler_ops_test.py")
data = np.random.rand(1, 9, 7, 1)
warp = np.random.uniform(-2, 10, (1, 4, 8, 2))
expected = tests._bilinearly_interpolate(data[0, ..., 0], warp[0, ..., 0], warp[0, ..., 1])
assert_close(load("image").addons_resampler(data, warp).numpy()[0, ..., 0], expected)
print("Addons: Resampler")

# Its test asks that the gradient op agree with the op. That is linear, so they are adjoint.
ops = load("interpolate")
points, targets, sources, change = (
    np.random.rand(1, *shape).astype(np.float32) for shape in [(8, 16), (128, 3), (8, 3), (128, 16)]
)
distances, nearest = ops.three_nn(targets, sources)
squares = np.square(targets[:, :, None] - sources[:, None]).sum(-1)
assert_close(distances, np.sort(squares)[..., :3])
assert_close(nearest, np.argsort(squares)[..., :3])
weights = np.full((1, 128, 3), 1 / 3, np.float32)
interpolated = ops.three_interpolate(points, nearest, weights).numpy()
assert_close(interpolated[0], points[0, nearest.numpy()[0]].mean(1))
gradient = ops.three_interpolate_grad(points, nearest, weights, change).numpy()
assert_close(np.sum(gradient * points, dtype=float), np.sum(interpolated * change, dtype=float))
print("PointNet++: ThreeNN, ThreeInterpolate, ThreeInterpolateGrad")
