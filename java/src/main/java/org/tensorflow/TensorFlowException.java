package org.tensorflow;

/** A failure of the runtime that none of Java's standard exceptions describes. */
public final class TensorFlowException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  TensorFlowException(String message) {
    super(message);
  }
}
