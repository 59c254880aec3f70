package org.tensorflow;

import dev.tailrace.internal.Handle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * A multi-dimensional array in native memory. Close it when done, unless an {@link EagerSession}
 * gave it. Reading a closed tensor's elements throws NullPointerException.
 *
 * @param <T> the element type, as {@link DataType#fromClass} takes it
 */
public final class Tensor<T> implements AutoCloseable {
  private static final int MAX_RANK = 254;
  private static final long[] SCALAR = {};

  final Handle handle;
  private final DataType dtype;
  private final long[] shape;
  /** The eager operation that frees this tensor when it is collected, or null. */
  private EagerOperation owner;

  private static final class TensorHandle extends Handle {
    /** Held only so that it outlives the native tensor. */
    private final ByteBuffer borrowed;

    TensorHandle(long address, ByteBuffer borrowed) {
      super(address, "Tensor", Native::deleteTensor);
      this.borrowed = borrowed;
    }

    @Override
    protected RuntimeException closedException() {
      return new NullPointerException("close() has been called on the Tensor");
    }
  }

  Tensor(long address, DataType dtype, long[] shape, ByteBuffer borrowed) {
    this.handle = new TensorHandle(address, borrowed);
    this.dtype = dtype;
    this.shape = shape;
  }

  /**
   * Copies a boxed scalar, or a rectangular array of primitives of any rank. Bytes are either the
   * elements of a UInt8 tensor or, a {@code byte[]} each, those of a String tensor.
   *
   * @throws IllegalArgumentException if the value is not of that type, is ragged or is empty
   */
  public static <T> Tensor<T> create(Object obj, Class<T> type) {
    DataType dtype = DataType.fromClass(type);
    NestedArrays.checkType(obj, dtype);
    return copyOf(obj, dtype);
  }

  /** As {@link #create(Object, Class)}, with the type that the value implies. Bytes are strings. */
  public static Tensor<?> create(Object obj) {
    return copyOf(obj, NestedArrays.dataTypeOf(obj));
  }

  /** Consumes the buffer's remaining elements, which must fill the shape exactly. */
  public static Tensor<Integer> create(long[] shape, IntBuffer data) {
    return filled(DataType.INT32, shape, 4L * data.remaining(), to -> to.asIntBuffer().put(data));
  }

  /** Consumes the buffer's remaining elements, which must fill the shape exactly. */
  public static Tensor<Float> create(long[] shape, FloatBuffer data) {
    return filled(DataType.FLOAT, shape, 4L * data.remaining(), to -> to.asFloatBuffer().put(data));
  }

  /** Consumes the buffer's remaining elements, which must fill the shape exactly. */
  public static Tensor<Double> create(long[] shape, DoubleBuffer data) {
    long bytes = 8L * data.remaining();
    return filled(DataType.DOUBLE, shape, bytes, to -> to.asDoubleBuffer().put(data));
  }

  /** Consumes the buffer's remaining elements, which must fill the shape exactly. */
  public static Tensor<Long> create(long[] shape, LongBuffer data) {
    return filled(DataType.INT64, shape, 8L * data.remaining(), to -> to.asLongBuffer().put(data));
  }

  /** Consumes the buffer's remaining bytes, laid out as {@link #writeTo(ByteBuffer)} does. */
  public static <T> Tensor<T> create(Class<T> type, long[] shape, ByteBuffer data) {
    DataType dtype = DataType.fromClass(type);
    if (dtype == DataType.STRING) {
      long[] dims = shape.clone();
      return ofStrings(dims, StringEncoding.decode(data, countElements(dims)));
    }
    return filled(dtype, shape, data.remaining(), to -> to.put(data));
  }

  /**
   * This tensor, with its element type checked.
   *
   * @throws IllegalArgumentException if it has another
   */
  @SuppressWarnings("unchecked")
  public <U> Tensor<U> expect(Class<U> type) {
    checkType(DataType.fromClass(type));
    return (Tensor<U>) this;
  }

  /** Frees the memory, once any run that is reading it has ended. It may be called again. */
  @Override
  public void close() {
    handle.close();
  }

  /** The type of the elements. */
  public DataType dataType() {
    return dtype;
  }

  /** The rank: 0 for a scalar. */
  public int numDimensions() {
    return shape.length;
  }

  /** How many bytes {@link #writeTo(ByteBuffer)} writes. */
  public int numBytes() {
    handle.checkOpen();
    return dtype == DataType.STRING
        ? StringEncoding.encode(strings()).length
        : Math.multiplyExact(numElements(), dtype.byteSize());
  }

  /** The product of the dimensions. */
  public int numElements() {
    return Math.toIntExact(countElements(shape));
  }

  /** A copy of the dimensions. */
  public long[] shape() {
    return shape.clone();
  }

  /** The value of a FLOAT scalar. Any other tensor throws IllegalStateException. */
  public float floatValue() {
    return Float.intBitsToFloat((int) scalarBits(DataType.FLOAT));
  }

  /** The value of a DOUBLE scalar. Any other tensor throws IllegalStateException. */
  public double doubleValue() {
    return Double.longBitsToDouble(scalarBits(DataType.DOUBLE));
  }

  /** The value of an INT32 scalar. Any other tensor throws IllegalStateException. */
  public int intValue() {
    return (int) scalarBits(DataType.INT32);
  }

  /** The value of an INT64 scalar. Any other tensor throws IllegalStateException. */
  public long longValue() {
    return scalarBits(DataType.INT64);
  }

  /** The value of a BOOL scalar. Any other tensor throws IllegalStateException. */
  public boolean booleanValue() {
    return scalarBits(DataType.BOOL) != 0;
  }

  /** The value of a STRING scalar. Any other tensor throws IllegalArgumentException. */
  public byte[] bytesValue() {
    handle.checkOpen();
    if (dtype != DataType.STRING || shape.length != 0) {
      throw new IllegalArgumentException("a " + this + " is not a STRING scalar");
    }
    return strings()[0];
  }

  /**
   * Copies the elements into an array of the same type and shape, and returns it.
   *
   * @throws IllegalArgumentException if the array does not match, or the tensor is a scalar
   */
  public <U> U copyTo(U dst) {
    if (shape.length == 0) {
      throw new IllegalArgumentException("read a scalar with floatValue(), intValue() and so on");
    }
    NestedArrays.checkType(dst, dtype);
    if (NestedArrays.rankOf(dst, dtype) != shape.length) {
      throw new IllegalArgumentException(
          "cannot copy a " + this + " into a " + dst.getClass().getTypeName());
    }
    if (dtype == DataType.STRING) {
      byte[][] strings = strings();
      int length = (int) shape[shape.length - 1];
      NestedArrays.forEachRow(
          dst, shape, (row, first) -> System.arraycopy(strings, (int) first, row, 0, length));
    } else {
      copyRows(dst, false);
    }
    return dst;
  }

  /** Puts the elements of an INT32 tensor into the buffer. */
  public void writeTo(IntBuffer dst) {
    checkType(DataType.INT32);
    withMemory(from -> dst.put(from.asIntBuffer()));
  }

  /** Puts the elements of a FLOAT tensor into the buffer. */
  public void writeTo(FloatBuffer dst) {
    checkType(DataType.FLOAT);
    withMemory(from -> dst.put(from.asFloatBuffer()));
  }

  /** Puts the elements of a DOUBLE tensor into the buffer. */
  public void writeTo(DoubleBuffer dst) {
    checkType(DataType.DOUBLE);
    withMemory(from -> dst.put(from.asDoubleBuffer()));
  }

  /** Puts the elements of an INT64 tensor into the buffer. */
  public void writeTo(LongBuffer dst) {
    checkType(DataType.INT64);
    withMemory(from -> dst.put(from.asLongBuffer()));
  }

  /**
   * Puts the elements into the buffer, in native byte order. Strings are a table of 64-bit offsets,
   * and then each string after its length as a varint.
   */
  public void writeTo(ByteBuffer dst) {
    if (dtype == DataType.STRING) {
      dst.put(StringEncoding.encode(strings()));
    } else {
      withMemory(dst::put);
    }
  }

  @Override
  public String toString() {
    return dtype + " tensor with shape " + Arrays.toString(shape);
  }

  /** Takes over a native tensor, and deletes it if Java has no type for it. */
  static Tensor<?> fromHandle(long address) {
    long rankAndType = Native.tensorRankAndType(address);
    DataType dtype;
    try {
      dtype = DataType.fromC((int) rankAndType);
    } catch (IllegalArgumentException e) {
      Native.deleteTensor(address);
      throw e;
    }
    int rank = (int) (rankAndType >> Integer.SIZE);
    long[] shape = rank == 0 ? SCALAR : new long[rank];
    for (int i = 0; i < rank; i++) {
      shape[i] = Native.tensorDim(address, i);
    }
    return new Tensor<>(address, dtype, shape, null);
  }

  static Tensor<?> fromHandle(long address, EagerOperation owner) {
    Tensor<?> tensor = fromHandle(address);
    tensor.owner = owner;
    return tensor;
  }

  /** Zero once closed. */
  long getNativeHandle() {
    return handle.isClosed() ? 0 : handle.address();
  }

  /** Takes over the native tensors from {@code offset} on. If it throws, all are deleted. */
  static List<Tensor<?>> adoptAll(long[] addresses, int offset) {
    List<Tensor<?>> tensors = new ArrayList<>(addresses.length - offset);
    int next = offset;
    try {
      while (next < addresses.length) {
        tensors.add(fromHandle(addresses[next++]));
      }
    } catch (RuntimeException e) {
      tensors.forEach(Tensor::close);
      Arrays.stream(addresses, next, addresses.length).forEach(Native::deleteTensor);
      throw e;
    }
    return tensors;
  }

  /** Starts a use of each tensor, or of none, and stores their addresses from {@code offset}. */
  static void acquireAll(List<Tensor<?>> tensors, long[] addresses, int offset) {
    for (int i = 0; i < tensors.size(); i++) {
      Tensor<?> tensor = tensors.get(i);
      if (tensor == null || !tensor.handle.tryAcquire()) {
        releaseAll(tensors.subList(0, i));
        throw tensor == null
            ? new NullPointerException("input " + i + " is null")
            : new IllegalStateException("close() has been called on input " + i + ", a " + tensor);
      }
      addresses[offset + i] = tensor.handle.address();
    }
  }

  static void releaseAll(List<Tensor<?>> tensors) {
    for (int i = 0; i < tensors.size(); i++) {
      tensors.get(i).handle.release();
    }
  }

  static long countElements(long[] shape) {
    if (shape.length > MAX_RANK) {
      throw new IllegalArgumentException("rank " + shape.length + " is over " + MAX_RANK);
    }
    long count = 1;
    for (long dim : shape) {
      if (dim < 0 || Math.multiplyHigh(count, dim) != 0 || count * dim < 0) {
        throw new IllegalArgumentException("no tensor has the shape " + Arrays.toString(shape));
      }
      count *= dim;
    }
    return count;
  }

  static void checkSize(DataType dtype, long[] shape, long bytes) {
    if (bytes % dtype.byteSize() != 0 || bytes / dtype.byteSize() != countElements(shape)) {
      throw new IllegalArgumentException(
          String.format(
              "a buffer of %d bytes does not fit a %s tensor with shape %s",
              bytes, dtype, Arrays.toString(shape)));
    }
  }

  /** Valid only while the tensor is in use. */
  static ByteBuffer memory(long address, int bytes) {
    ByteBuffer memory = bytes == 0 ? ByteBuffer.allocateDirect(0) : Native.tensorMemory(address, bytes);
    return memory.order(ByteOrder.nativeOrder());
  }

  byte[][] strings() {
    long address = handle.acquire();
    try {
      byte[][] strings = new byte[numElements()][];
      Arrays.setAll(strings, i -> Native.tensorString(address, i));
      return strings;
    } finally {
      endUse();
    }
  }

  private static <T> Tensor<T> copyOf(Object value, DataType dtype) {
    long[] shape = NestedArrays.shapeOf(value, dtype);
    if (dtype == DataType.STRING) {
      return ofStrings(shape, NestedArrays.flattenStrings(value, shape));
    }
    if (shape.length == 0) {
      return new Tensor<>(Native.newScalar(dtype.c(), bitsOf(value)), dtype, SCALAR, null);
    }
    return allocate(dtype, shape, tensor -> tensor.copyRows(value, true));
  }

  private static long bitsOf(Object scalar) {
    if (scalar instanceof Float) {
      return Float.floatToRawIntBits((Float) scalar);
    } else if (scalar instanceof Double) {
      return Double.doubleToRawLongBits((Double) scalar);
    } else if (scalar instanceof Boolean) {
      return (Boolean) scalar ? 1 : 0;
    }
    return ((Number) scalar).longValue();
  }

  private static <T> Tensor<T> ofStrings(long[] shape, byte[][] strings) {
    return new Tensor<>(Native.newStringTensor(shape, strings), DataType.STRING, shape, null);
  }

  private static <T> Tensor<T> filled(
      DataType dtype, long[] shape, long bytes, Consumer<ByteBuffer> fill) {
    long[] dims = shape.clone();
    checkSize(dtype, dims, bytes);
    return allocate(dtype, dims, tensor -> tensor.withMemory(fill));
  }

  private static <T> Tensor<T> allocate(DataType dtype, long[] shape, Consumer<Tensor<T>> fill) {
    long bytes = Math.multiplyExact(countElements(shape), dtype.byteSize());
    Tensor<T> tensor = new Tensor<>(Native.newTensor(dtype.c(), shape, bytes), dtype, shape, null);
    try {
      fill.accept(tensor);
    } catch (RuntimeException e) {
      tensor.close();
      throw e;
    }
    return tensor;
  }

  private void copyRows(Object array, boolean intoTensor) {
    int size = dtype.byteSize();
    long rowBytes = shape[shape.length - 1] * size;
    long address = handle.acquire();
    try {
      NestedArrays.forEachRow(
          array,
          shape,
          (row, first) -> Native.copyRow(address, first * size, row, rowBytes, intoTensor));
    } finally {
      endUse();
    }
  }

  private void withMemory(Consumer<ByteBuffer> use) {
    long address = handle.acquire();
    try {
      use.accept(memory(address, numBytes()));
    } finally {
      endUse();
    }
  }

  private long scalarBits(DataType expected) {
    long address = handle.acquire();
    try {
      if (dtype != expected || shape.length != 0) {
        throw new IllegalStateException("a " + this + " is not a " + expected + " scalar");
      }
      return Native.scalarBits(address, dtype.byteSize());
    } finally {
      endUse();
    }
  }

  private void endUse() {
    handle.release();
    Reference.reachabilityFence(owner);
  }

  private void checkType(DataType expected) {
    if (dtype != expected) {
      throw new IllegalArgumentException("expected " + expected + " elements in a " + this);
    }
  }
}
