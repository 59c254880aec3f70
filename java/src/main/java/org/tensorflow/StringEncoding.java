package org.tensorflow;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * String tensors as raw bytes, in TensorFlow 1's layout: a 64-bit offset for each string, and then
 * each string after its length as a varint.
 */
final class StringEncoding {
  private StringEncoding() {}

  static byte[] encode(byte[][] strings) {
    ProtoWriter data = new ProtoWriter();
    long[] offsets = new long[strings.length];
    for (int i = 0; i < strings.length; i++) {
      offsets[i] = data.size();
      data.delimited(strings[i]);
    }
    int size = Math.toIntExact((long) Long.BYTES * offsets.length + data.size());
    ByteBuffer out = ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    for (long offset : offsets) {
      out.putLong(offset);
    }
    return out.put(data.toBytes()).array();
  }

  static byte[][] decode(ByteBuffer encoded, long count) {
    ByteBuffer in = encoded.slice().order(ByteOrder.nativeOrder());
    if (count > in.remaining() / Long.BYTES) {
      throw new IllegalArgumentException(in.remaining() + " bytes cannot hold " + count + " strings");
    }
    byte[][] strings = new byte[(int) count][];
    int start = strings.length * Long.BYTES;
    for (int i = 0; i < strings.length; i++) {
      long offset = in.getLong(i * Long.BYTES);
      long length =
          offset >= 0 && offset < in.limit() - start
              ? readLength(in.position(start + (int) offset))
              : -1;
      if (length < 0 || length > in.remaining()) {
        throw new IllegalArgumentException("string " + i + " lies outside the buffer");
      }
      strings[i] = new byte[(int) length];
      in.get(strings[i]);
    }
    encoded.position(encoded.limit());
    return strings;
  }

  /** -1 if the varint does not end. */
  private static long readLength(ByteBuffer in) {
    long length = 0;
    for (int shift = 0; shift < Long.SIZE && in.hasRemaining(); shift += 7) {
      byte next = in.get();
      length |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return length;
      }
    }
    return -1;
  }
}
