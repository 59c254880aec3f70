package org.tensorflow;

/**
 * One of the tensors that an {@link Operation} gives.
 *
 * @param <T> the element type
 */
public final class Output<T> implements Operand<T> {
  private final AbstractOperation operation;
  private final int index;

  Output(AbstractOperation operation, int index) {
    this.operation = operation;
    this.index = index;
  }

  /** The operation that gives it. */
  public Operation op() {
    return operation;
  }

  /** Its place among the operation's outputs. */
  public int index() {
    return index;
  }

  /** What is known of its shape. */
  public Shape shape() {
    return new Shape(operation.shape(index));
  }

  /** The type of its elements. */
  public DataType dataType() {
    return operation.dtype(index);
  }

  /**
   * The value of an eager output. The eager session frees it, so closing it is optional.
   *
   * @throws IllegalStateException in a graph, where a {@link Session} must fetch it
   */
  @SuppressWarnings("unchecked")
  public Tensor<T> tensor() {
    return (Tensor<T>) operation.tensor(index);
  }

  @Override
  public Output<T> asOutput() {
    return this;
  }

  @Override
  public int hashCode() {
    return 31 * operation.hashCode() + index;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Output<?>
        && index == ((Output<?>) other).index
        && operation.equals(((Output<?>) other).operation);
  }

  @Override
  public String toString() {
    return String.format(
        "<%s '%s:%d' shape=%s dtype=%s>",
        operation.type(), operation.name(), index, shape(), dataType());
  }

  long getUnsafeNativeHandle() {
    return operation.getUnsafeNativeHandle(index);
  }
}
