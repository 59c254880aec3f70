package org.tensorflow;

import java.io.ByteArrayOutputStream;

/** Writes protobuf's wire format. */
final class ProtoWriter {
  private static final int LENGTH_DELIMITED = 2;
  private static final int FIXED_32 = 5;

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  ProtoWriter varint(long value) {
    for (; (value & ~0x7fL) != 0; value >>>= 7) {
      out.write((int) value | 0x80);
    }
    out.write((int) value);
    return this;
  }

  /** The length, and then the bytes. */
  ProtoWriter delimited(byte[] value) {
    varint(value.length).out.writeBytes(value);
    return this;
  }

  ProtoWriter intField(int field, long value) {
    return varint(field << 3).varint(value);
  }

  ProtoWriter floatField(int field, float value) {
    varint(field << 3 | FIXED_32);
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      out.write(Float.floatToRawIntBits(value) >> shift);
    }
    return this;
  }

  ProtoWriter bytesField(int field, byte[] value) {
    return varint(field << 3 | LENGTH_DELIMITED).delimited(value);
  }

  int size() {
    return out.size();
  }

  byte[] toBytes() {
    return out.toByteArray();
  }
}
