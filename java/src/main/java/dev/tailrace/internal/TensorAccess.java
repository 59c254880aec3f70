package dev.tailrace.internal;

import java.nio.ByteBuffer;
import java.util.List;
import org.tensorflow.DataType;
import org.tensorflow.Shape;
import org.tensorflow.Tensor;
import org.tensorflow.TensorFlow;

/** Lets dev.tailrace reach inside tensors without adding to the public API of org.tensorflow. */
public abstract class TensorAccess {
  private static volatile TensorAccess instance;

  protected TensorAccess() {}

  protected final void install() {
    instance = this;
  }

  public static TensorAccess get() {
    if (instance == null) {
      TensorFlow.version(); // Initialising that class installs the instance.
    }
    return instance;
  }

  /** Starts a use of each tensor, or of none, and stores their addresses from {@code offset}. */
  public abstract void acquire(List<Tensor<?>> tensors, long[] addresses, int offset);

  public abstract void release(List<Tensor<?>> tensors);

  /** Takes over the native tensors from {@code offset} on. If it throws, all are deleted. */
  public abstract List<Tensor<?>> adopt(long[] addresses, int offset);

  public abstract <T> Tensor<T> wrap(Class<T> type, long[] shape, ByteBuffer buffer);

  public abstract ByteBuffer view(Tensor<?> tensor);

  public abstract DataType dataType(int code);

  public abstract Shape shape(long[] dims);
}
