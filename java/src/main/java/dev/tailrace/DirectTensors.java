package dev.tailrace;

import dev.tailrace.internal.TensorAccess;
import java.nio.ByteBuffer;
import org.tensorflow.Tensor;

/** Shares memory between tensors and direct buffers, without a copy. Strings cannot be shared. */
public final class DirectTensors {
  private DirectTensors() {}

  /**
   * A tensor over a buffer's remaining bytes. Whatever is written there between runs is what the
   * next run reads. Tailrace never writes to the buffer or moves its position, and the tensor keeps
   * it alive.
   *
   * @param buffer direct, in native byte order, of exactly the tensor's size, and at a position
   *     that is aligned to the size of an element
   * @throws IllegalArgumentException if the buffer is not so
   */
  public static <T> Tensor<T> wrap(Class<T> type, long[] shape, ByteBuffer buffer) {
    return TensorAccess.get().wrap(type, shape, buffer);
  }

  /**
   * A read-only buffer over a tensor's elements, in native byte order. It stays valid after the
   * tensor is closed: the memory is then freed when the buffer is collected.
   */
  public static ByteBuffer view(Tensor<?> tensor) {
    return TensorAccess.get().view(tensor);
  }
}
