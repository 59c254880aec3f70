package dev.tailrace;

import dev.tailrace.internal.Utf8;
import java.nio.file.Path;

/**
 * Finds the source of a NaN or a leak. The switches hold for every thread, eager op, session and
 * model in the process, and what they report carries the Java stack of the caller.
 */
public final class Debugging {
  /** What a dump records of each tensor. The names and meanings are TensorFlow's. */
  public enum DumpMode {
    /** Only that the op ran. */
    NO_TENSOR,
    /** Whether there is an Inf or NaN. */
    CURT_HEALTH,
    /** How many elements are Inf or NaN. */
    CONCISE_HEALTH,
    /** Type, rank, and how many elements are Inf, NaN, negative, zero and positive. */
    FULL_HEALTH,
    /** Type and shape. */
    SHAPE,
    /** Every element. */
    FULL_TENSOR
  }

  private static final int MOST_FRAMES = 30;
  private static final int UNLIMITED = -1;
  private static final long DEFAULT_CIRCULAR_BUFFER_SIZE = 1000;

  private Debugging() {}

  /** From now on, the op that first makes an Inf or NaN throws IllegalArgumentException. */
  public static void enableCheckNumerics() {
    Native.enableCheckNumerics(MOST_FRAMES, UNLIMITED);
  }

  /** Stops checking. It may be called at any time. */
  public static void disableCheckNumerics() {
    Native.disableCheckNumerics();
  }

  /** Starts a tfdbg v2 dump that keeps, between flushes, the latest 1,000 executions. */
  public static void enableDump(Path root, DumpMode mode) {
    enableDump(root, mode, DEFAULT_CIRCULAR_BUFFER_SIZE);
  }

  /**
   * Starts a tfdbg v2 dump, which {@code tailrace debug} and TensorBoard read.
   *
   * @param circularBufferSize how many executions to keep between flushes; 0 or less keeps all
   */
  public static void enableDump(Path root, DumpMode mode, long circularBufferSize) {
    Native.enableDump(Utf8.encode(root.toString()), Utf8.encode(mode.name()), circularBufferSize);
  }

  /** Writes out what the dump has recorded so far. */
  public static void flushDump() {
    Native.flushDump();
  }

  /** Flushes and ends the dump. It may be called at any time. */
  public static void disableDump() {
    Native.disableDump();
  }

  /** How many tensors, eager results, graphs, sessions and models have not yet been freed. */
  public static long liveHandleCount() {
    return Native.liveHandleCount();
  }
}
