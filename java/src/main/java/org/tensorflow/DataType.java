package org.tensorflow;

import org.tensorflow.types.UInt8;

/** The type of a tensor's elements. */
public enum DataType {
  /** 32-bit floating point. */
  FLOAT(1, 4, Float.class),
  /** 64-bit floating point. */
  DOUBLE(2, 8, Double.class),
  /** Signed, of 32 bits. */
  INT32(3, 4, Integer.class),
  /** Unsigned, of 8 bits. */
  UINT8(4, 1, UInt8.class),
  /** Any number of bytes. */
  STRING(7, -1, String.class),
  /** Signed, of 64 bits. */
  INT64(9, 8, Long.class),
  /** True or false. */
  BOOL(10, 1, Boolean.class);

  private static final DataType[] ALL = values();

  private final int code;
  private final int byteSize;
  private final Class<?> type;

  DataType(int code, int byteSize, Class<?> type) {
    this.code = code;
    this.byteSize = byteSize;
    this.type = type;
  }

  /** The size of an element, or -1 if it varies. */
  public int byteSize() {
    return byteSize;
  }

  /**
   * The element type of a {@code Tensor<T>}, given the class of T.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static DataType fromClass(Class<?> type) {
    for (DataType dtype : ALL) {
      if (dtype.type == type) {
        return dtype;
      }
    }
    throw new IllegalArgumentException(type.getName() + " cannot be a tensor's element type");
  }

  int c() {
    return code;
  }

  static DataType fromC(int code) {
    for (DataType dtype : ALL) {
      if (dtype.code == code) {
        return dtype;
      }
    }
    throw new IllegalArgumentException(
        "DataType " + code + " is not recognized in Java: cast the tensor to another type");
  }
}
