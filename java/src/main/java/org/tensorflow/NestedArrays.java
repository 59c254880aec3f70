package org.tensorflow;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.ObjLongConsumer;

/** Reads Java's arrays of arrays as tensors. A string is a {@code byte[]}. */
final class NestedArrays {
  private NestedArrays() {}

  /** Bytes count as strings. Throws if no type fits. */
  static DataType dataTypeOf(Object value) {
    Class<?> type = value.getClass();
    if (!type.isArray() && type != String.class) {
      return DataType.fromClass(type);
    }
    while (type.isArray()) {
      type = type.getComponentType();
    }
    if (type == float.class) {
      return DataType.FLOAT;
    } else if (type == double.class) {
      return DataType.DOUBLE;
    } else if (type == int.class) {
      return DataType.INT32;
    } else if (type == long.class) {
      return DataType.INT64;
    } else if (type == boolean.class) {
      return DataType.BOOL;
    } else if (type == byte.class) {
      return DataType.STRING;
    }
    throw new IllegalArgumentException(
        "a tensor cannot be made of a " + value.getClass().getTypeName()
            + ": it takes a number, a boolean or arrays of primitives");
  }

  static void checkType(Object value, DataType dtype) {
    DataType own = value instanceof Byte ? DataType.UINT8 : dataTypeOf(value);
    if (own != dtype && !(own == DataType.STRING && dtype == DataType.UINT8)) {
      throw new IllegalArgumentException(
          "a " + value.getClass().getTypeName() + " does not hold " + dtype + " elements");
    }
  }

  static int rankOf(Object value, DataType dtype) {
    int depth = 0;
    for (Class<?> type = value.getClass(); type.isArray(); type = type.getComponentType()) {
      depth++;
    }
    return dtype == DataType.STRING ? depth - 1 : depth;
  }

  /** Looks only at the first item of each level. The walks below check the others. */
  static long[] shapeOf(Object value, DataType dtype) {
    long[] shape = new long[rankOf(value, dtype)];
    for (int i = 0; i < shape.length; i++) {
      shape[i] = Array.getLength(value);
      if (shape[i] == 0) {
        throw new IllegalArgumentException(
            "dimension " + i + " of the array is empty: make an empty tensor from a buffer");
      }
      if (i + 1 < shape.length) {
        value = ((Object[]) value)[0];
      }
    }
    return shape;
  }

  /** Visits each innermost array, with the index of its first element. The rank is at least 1. */
  static void forEachRow(Object array, long[] shape, ObjLongConsumer<Object> visit) {
    walk(array, shape, 0, 0, visit);
  }

  static byte[][] flattenStrings(Object value, long[] shape) {
    if (shape.length == 0) {
      return new byte[][] {(byte[]) value};
    }
    byte[][] strings = new byte[Math.toIntExact(Tensor.countElements(shape))][];
    forEachRow(
        value,
        shape,
        (row, first) -> {
          int next = (int) first;
          for (byte[] string : (byte[][]) row) {
            strings[next++] = Objects.requireNonNull(string, "a string in the array is null");
          }
        });
    return strings;
  }

  private static void walk(
      Object array, long[] shape, int axis, long index, ObjLongConsumer<Object> visit) {
    int length = Array.getLength(Objects.requireNonNull(array, "a nested array is null"));
    if (length != shape[axis]) {
      throw new IllegalArgumentException(
          String.format(
              "an array of length %d does not fit dimension %d of the shape %s",
              length, axis, Arrays.toString(shape)));
    }
    if (axis + 1 == shape.length) {
      visit.accept(array, index * length);
      return;
    }
    for (int i = 0; i < length; i++) {
      walk(((Object[]) array)[i], shape, axis + 1, index * length + i, visit);
    }
  }
}
