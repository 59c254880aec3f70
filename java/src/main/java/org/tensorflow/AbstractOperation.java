package org.tensorflow;

/** What an {@link Output} asks of its operation, whether that is eager or in a graph. */
abstract class AbstractOperation implements Operation {
  @Override
  public Output<?>[] outputList(int index, int length) {
    Output<?>[] outputs = new Output<?>[length];
    for (int i = 0; i < length; i++) {
      outputs[i] = output(index + i);
    }
    return outputs;
  }

  @Override
  public <T> Output<T> output(int index) {
    return new Output<>(this, index);
  }

  @Override
  public String toString() {
    return "<" + type() + " '" + name() + "'>";
  }

  /** Nothing keeps the native object alive. */
  abstract long getUnsafeNativeHandle(int outputIndex);

  /** Null if the rank is unknown. */
  abstract long[] shape(int outputIndex);

  abstract DataType dtype(int outputIndex);

  abstract Tensor<?> tensor(int outputIndex);
}
