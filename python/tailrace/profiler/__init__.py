"""Records profiles, and analyses ours, TensorFlow's and Ascend's."""

from tailrace.profiler import experimental as experimental
from tailrace.profiler._analysis import analyze as analyze
from tailrace.profiler._paths import FRAMEWORK_DIR as FRAMEWORK_DIR
from tailrace.profiler._paths import ProfilerPathManager as ProfilerPathManager
