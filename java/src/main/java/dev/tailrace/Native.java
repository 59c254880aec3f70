package dev.tailrace;

import dev.tailrace.internal.NativeLibrary;

/** This package's JNI functions, which are in model.cc and debug.cc. */
final class Native {
  static {
    NativeLibrary.load();
  }

  private Native() {}

  static native long loadModel(byte[] path, byte[][] tags, int threads);

  static native void setAllowFileAccess(boolean allow);

  static native void deleteModel(long model);

  /** Zero after the last one. */
  static native long signature(long model, int index);

  static native long findSignature(long model, byte[] key);

  static native byte[] signatureKey(long signature);

  /** Zero after the last one. */
  static native long spec(long signature, int index, boolean isInput);

  static native byte[] specKey(long spec);

  static native byte[] specName(long spec);

  static native int specType(long spec);

  static native long[] specShape(long spec);

  static native void runModel(long model, long signature, byte[][] keys, long[] values);

  static native void enableCheckNumerics(int mostFrames, int longestPath);

  static native void disableCheckNumerics();

  static native void enableDump(byte[] root, byte[] mode, long circularBufferSize);

  static native void flushDump();

  static native void disableDump();

  static native long liveHandleCount();
}
