package org.tensorflow;

import dev.tailrace.internal.Utf8;

/** The runtime's version and its ops. */
public final class TensorFlow {
  static {
    Extensions.register();
  }

  private TensorFlow() {}

  /** The TensorFlow release that is matched, then Tailrace's: {@code 2.19.1+tailrace.0.1.0}. */
  public static String version() {
    return Utf8.decode(Native.version());
  }

  /** A serialised OpList of every op there is. */
  public static byte[] registeredOpList() {
    return Native.allOps();
  }

  /**
   * Loads a shared library of custom ops.
   *
   * @return a serialised OpList of the library's ops
   * @throws UnsatisfiedLinkError if it cannot be loaded
   */
  public static byte[] loadLibrary(String filename) {
    try {
      return Native.loadLibrary(Utf8.encode(filename));
    } catch (RuntimeException e) {
      throw new UnsatisfiedLinkError(e.getMessage());
    }
  }
}
