package org.tensorflow;

/**
 * Anything that stands for an operation's output.
 *
 * @param <T> the element type
 */
public interface Operand<T> {
  /** The output that this stands for. */
  Output<T> asOutput();
}
