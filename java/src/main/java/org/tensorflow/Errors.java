package org.tensorflow;

import dev.tailrace.internal.Utf8;

/** Chooses the exception for a TensorFlow error code. Native code calls it. */
final class Errors {
  private static final int INVALID_ARGUMENT = 3;
  private static final int PERMISSION_DENIED = 7;
  private static final int RESOURCE_EXHAUSTED = 8;
  private static final int FAILED_PRECONDITION = 9;
  private static final int OUT_OF_RANGE = 11;
  private static final int UNIMPLEMENTED = 12;
  private static final int UNAUTHENTICATED = 16;

  private Errors() {}

  static void raise(int code, byte[] text) {
    String message = Utf8.decode(text);
    switch (code) {
      case INVALID_ARGUMENT:
        throw new IllegalArgumentException(message);
      case PERMISSION_DENIED:
      case UNAUTHENTICATED:
        throw new SecurityException(message);
      case RESOURCE_EXHAUSTED:
      case FAILED_PRECONDITION:
        throw new IllegalStateException(message);
      case OUT_OF_RANGE:
        throw new IndexOutOfBoundsException(message);
      case UNIMPLEMENTED:
        throw new UnsupportedOperationException(message);
      default:
        throw new TensorFlowException(message);
    }
  }
}
