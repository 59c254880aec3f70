package org.tensorflow;

import dev.tailrace.internal.Utf8;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The inputs and attributes that a builder has gathered, in the form that native code reads. Each
 * argument is a count, or -1 if it is not a list, and then the words that name its inputs.
 */
final class OpDescription {
  static final int NOT_A_LIST = -1;

  private long[] inputs = new long[4];
  private int size;
  /** Names and AttrValues in turn. */
  private List<byte[]> attrs;

  private boolean built;

  void addWord(long word) {
    if (size == inputs.length) {
      inputs = Arrays.copyOf(inputs, 2 * size);
    }
    inputs[size++] = word;
  }

  void setAttr(String name, byte[] value) {
    byte[] encodedName = Utf8.encode(name);
    if (attrs == null) {
      attrs = new ArrayList<>();
    }
    attrs.add(encodedName);
    attrs.add(value);
  }

  long[] inputs() {
    return size == inputs.length ? inputs : Arrays.copyOf(inputs, size);
  }

  /** Null if there are none. */
  byte[][] attrs() {
    return attrs == null ? null : attrs.toArray(new byte[0][]);
  }

  void checkNotBuilt() {
    if (built) {
      throw new IllegalStateException("the operation has already been built");
    }
  }

  void markBuilt() {
    built = true;
  }
}
