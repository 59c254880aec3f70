package org.tensorflow;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import org.junit.Test;

public class TensorsTest {
  @Test
  public void arraysAndBuffersRoundTrip() {
    try (Tensor<Float> t = Tensors.create(new float[][] {{1, 2}, {3, 4}})) {
      FloatBuffer flat = FloatBuffer.allocate(4);
      t.writeTo(flat);
      try (Tensor<Float> column = Tensor.create(new long[] {4, 1}, flat.flip())) {
        assertArrayEquals(new float[][] {{1}, {2}, {3}, {4}}, column.copyTo(new float[4][1]));
      }
    }
  }

  @Test
  public void stringsRoundTripAndDamagedBytesAreRefused() {
    byte[][] strings = {{}, {0, 1}, new byte[300]};
    try (Tensor<String> t = Tensors.create(strings)) {
      ByteBuffer raw = ByteBuffer.allocate(t.numBytes());
      t.writeTo(raw);
      try (Tensor<String> back = Tensor.create(String.class, t.shape(), raw.flip())) {
        assertArrayEquals(strings, back.copyTo(new byte[3][]));
      }
      raw.rewind().limit(100);
      assertThrows(
          IllegalArgumentException.class, () -> Tensor.create(String.class, t.shape(), raw));
    }
  }

  @Test
  public void badShapesAreRefused() {
    for (long[] shape : new long[][] {{-1}, {-2, -2}, {5}, {1L << 62, 1L << 62}}) {
      assertThrows(
          IllegalArgumentException.class, () -> Tensor.create(shape, FloatBuffer.allocate(4)));
    }
    assertThrows(IllegalArgumentException.class, () -> Tensors.create(new int[][] {{1}, {2, 3}}));
    assertThrows(NullPointerException.class, () -> Tensors.create(new int[][] {{1}, null}));
  }

  @Test
  public void closedTensorsThrow() {
    Tensor<Long> t = Tensors.create(-7L);
    assertEquals(-7, t.longValue());
    t.close();
    t.close();
    assertThrows(NullPointerException.class, t::longValue);
  }
}
