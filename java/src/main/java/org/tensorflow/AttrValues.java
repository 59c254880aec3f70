package org.tensorflow;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.function.ObjIntConsumer;

/** Serialises AttrValue messages, so that a builder owns nothing native before it is built. */
final class AttrValues {
  // AttrValue and its ListValue number their fields alike.
  private static final int LIST = 1;
  private static final int STRING = 2;
  private static final int INT = 3;
  private static final int FLOAT = 4;
  private static final int BOOL = 5;
  private static final int TYPE = 6;
  private static final int SHAPE = 7;
  private static final int TENSOR = 8;

  private static final int SHAPE_DIM = 2;
  private static final int SHAPE_UNKNOWN_RANK = 3;
  private static final int DIM_SIZE = 1;
  private static final int TENSOR_DTYPE = 1;
  private static final int TENSOR_SHAPE = 2;
  private static final int TENSOR_CONTENT = 4;
  private static final int TENSOR_STRINGS = 8;

  private AttrValues() {}

  static byte[] of(String value) {
    return of(value.getBytes(UTF_8));
  }

  static byte[] of(String[] values) {
    return list(values.length, (out, i) -> out.bytesField(STRING, values[i].getBytes(UTF_8)));
  }

  static byte[] of(byte[] value) {
    return new ProtoWriter().bytesField(STRING, value).toBytes();
  }

  static byte[] of(long value) {
    return new ProtoWriter().intField(INT, value).toBytes();
  }

  static byte[] of(long[] values) {
    return list(values.length, (out, i) -> out.intField(INT, values[i]));
  }

  static byte[] of(float value) {
    return new ProtoWriter().floatField(FLOAT, value).toBytes();
  }

  static byte[] of(float[] values) {
    return list(values.length, (out, i) -> out.floatField(FLOAT, values[i]));
  }

  static byte[] of(boolean value) {
    return new ProtoWriter().intField(BOOL, value ? 1 : 0).toBytes();
  }

  static byte[] of(boolean[] values) {
    return list(values.length, (out, i) -> out.intField(BOOL, values[i] ? 1 : 0));
  }

  static byte[] of(DataType value) {
    return new ProtoWriter().intField(TYPE, value.c()).toBytes();
  }

  static byte[] of(DataType[] values) {
    return list(values.length, (out, i) -> out.intField(TYPE, values[i].c()));
  }

  static byte[] of(Shape value) {
    return new ProtoWriter().bytesField(SHAPE, shape(value.asArray())).toBytes();
  }

  static byte[] of(Shape[] values) {
    return list(values.length, (out, i) -> out.bytesField(SHAPE, shape(values[i].asArray())));
  }

  static byte[] of(Tensor<?> value) {
    return new ProtoWriter().bytesField(TENSOR, tensor(value)).toBytes();
  }

  static byte[] of(Tensor<?>[] values) {
    return list(values.length, (out, i) -> out.bytesField(TENSOR, tensor(values[i])));
  }

  static boolean isTensor(byte[] value) {
    return value[0] >> 3 == TENSOR;
  }

  private static byte[] list(int length, ObjIntConsumer<ProtoWriter> writeItem) {
    ProtoWriter items = new ProtoWriter();
    for (int i = 0; i < length; i++) {
      writeItem.accept(items, i);
    }
    return new ProtoWriter().bytesField(LIST, items.toBytes()).toBytes();
  }

  private static byte[] shape(long[] dims) {
    ProtoWriter out = new ProtoWriter();
    if (dims == null) {
      return out.intField(SHAPE_UNKNOWN_RANK, 1).toBytes();
    }
    for (long dim : dims) {
      out.bytesField(SHAPE_DIM, new ProtoWriter().intField(DIM_SIZE, dim).toBytes());
    }
    return out.toBytes();
  }

  private static byte[] tensor(Tensor<?> tensor) {
    if (tensor.handle.isClosed()) {
      throw new IllegalStateException("close() has been called on the Tensor");
    }
    ProtoWriter out = new ProtoWriter().intField(TENSOR_DTYPE, tensor.dataType().c());
    out.bytesField(TENSOR_SHAPE, shape(tensor.shape()));
    if (tensor.dataType() == DataType.STRING) {
      for (byte[] string : tensor.strings()) {
        out.bytesField(TENSOR_STRINGS, string);
      }
    } else {
      ByteBuffer content = ByteBuffer.allocate(tensor.numBytes());
      tensor.writeTo(content);
      out.bytesField(TENSOR_CONTENT, content.array());
    }
    return out.toBytes();
  }
}
