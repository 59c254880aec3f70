package org.tensorflow;

import dev.tailrace.internal.Handle;
import dev.tailrace.internal.TensorAccess;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** The half of dev.tailrace that must be inside this package. */
final class Extensions extends TensorAccess {
  /** Its thread starts with the first view. */
  private static final class Views {
    static final Cleaner CLEANER = Cleaner.create();
  }

  static void register() {
    new Extensions().install();
  }

  @Override
  public void acquire(List<Tensor<?>> tensors, long[] addresses, int offset) {
    Tensor.acquireAll(tensors, addresses, offset);
  }

  @Override
  public void release(List<Tensor<?>> tensors) {
    Tensor.releaseAll(tensors);
  }

  @Override
  public List<Tensor<?>> adopt(long[] addresses, int offset) {
    return Tensor.adoptAll(addresses, offset);
  }

  @Override
  public <T> Tensor<T> wrap(Class<T> type, long[] shape, ByteBuffer buffer) {
    DataType dtype = shareable(DataType.fromClass(type));
    if (!buffer.isDirect()) {
      throw new IllegalArgumentException("the buffer is not direct");
    }
    if (dtype.byteSize() > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException("the buffer's order is not ByteOrder.nativeOrder()");
    }
    long[] dims = shape.clone();
    ByteBuffer memory = buffer.slice();
    Tensor.checkSize(dtype, dims, memory.remaining());
    long address = Native.borrowTensor(dtype.c(), dims, memory, memory.remaining());
    return new Tensor<>(address, dtype, dims, memory);
  }

  @Override
  public ByteBuffer view(Tensor<?> tensor) {
    shareable(tensor.dataType());
    int bytes = tensor.numBytes();
    Handle handle = tensor.handle;
    ByteBuffer memory = Tensor.memory(handle.acquire(), bytes);
    // Slices and other views of a direct buffer keep it reachable.
    Views.CLEANER.register(memory, handle::release);
    return memory.asReadOnlyBuffer().order(ByteOrder.nativeOrder());
  }

  @Override
  public DataType dataType(int code) {
    return DataType.fromC(code);
  }

  @Override
  public Shape shape(long[] dims) {
    return new Shape(dims);
  }

  private static DataType shareable(DataType dtype) {
    if (dtype == DataType.STRING) {
      throw new IllegalArgumentException("a STRING tensor cannot share memory with a buffer");
    }
    return dtype;
  }
}
