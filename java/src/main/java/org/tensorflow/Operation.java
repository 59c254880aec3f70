package org.tensorflow;

/** A node of a {@link Graph}, or an op that has run in an {@link EagerSession}. */
public interface Operation {
  /** The name that it was built with. */
  String name();

  /** The op, such as {@code MatMul}. */
  String type();

  /** How many tensors it gives. A list counts once for each item. */
  int numOutputs();

  /**
   * How many tensors an output in the op's definition stands for.
   *
   * @throws IllegalArgumentException if the op has no such output
   */
  int outputListLength(String name);

  /** The {@code length} outputs that start at {@code index}. */
  Output<?>[] outputList(int index, int length);

  /** One output. Its element type is not checked against T. */
  <T> Output<T> output(int index);

  /**
   * How many tensors an input in the op's definition stands for.
   *
   * @throws IllegalArgumentException if the op has no such input
   */
  int inputListLength(String name);
}
