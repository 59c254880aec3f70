package org.tensorflow;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** Makes tensors whose element type the compiler knows. The data is copied. */
public final class Tensors {
  private Tensors() {}

  /** A string scalar, encoded in UTF-8. */
  public static Tensor<String> create(String data) {
    return create(data, StandardCharsets.UTF_8);
  }

  /** A string scalar in the given encoding. */
  public static Tensor<String> create(String data, Charset charset) {
    return create(data.getBytes(charset));
  }

  /** A float scalar. */
  public static Tensor<Float> create(float data) {
    return Tensor.create(data, Float.class);
  }

  /** A float vector. */
  public static Tensor<Float> create(float[] data) {
    return Tensor.create(data, Float.class);
  }

  /** A float matrix. */
  public static Tensor<Float> create(float[][] data) {
    return Tensor.create(data, Float.class);
  }

  /** A float tensor of rank 3. */
  public static Tensor<Float> create(float[][][] data) {
    return Tensor.create(data, Float.class);
  }

  /** A float tensor of rank 4. */
  public static Tensor<Float> create(float[][][][] data) {
    return Tensor.create(data, Float.class);
  }

  /** A float tensor of rank 5. */
  public static Tensor<Float> create(float[][][][][] data) {
    return Tensor.create(data, Float.class);
  }

  /** A float tensor of rank 6. */
  public static Tensor<Float> create(float[][][][][][] data) {
    return Tensor.create(data, Float.class);
  }

  /** A double scalar. */
  public static Tensor<Double> create(double data) {
    return Tensor.create(data, Double.class);
  }

  /** A double vector. */
  public static Tensor<Double> create(double[] data) {
    return Tensor.create(data, Double.class);
  }

  /** A double matrix. */
  public static Tensor<Double> create(double[][] data) {
    return Tensor.create(data, Double.class);
  }

  /** A double tensor of rank 3. */
  public static Tensor<Double> create(double[][][] data) {
    return Tensor.create(data, Double.class);
  }

  /** A double tensor of rank 4. */
  public static Tensor<Double> create(double[][][][] data) {
    return Tensor.create(data, Double.class);
  }

  /** A double tensor of rank 5. */
  public static Tensor<Double> create(double[][][][][] data) {
    return Tensor.create(data, Double.class);
  }

  /** A double tensor of rank 6. */
  public static Tensor<Double> create(double[][][][][][] data) {
    return Tensor.create(data, Double.class);
  }

  /** An int scalar. */
  public static Tensor<Integer> create(int data) {
    return Tensor.create(data, Integer.class);
  }

  /** An int vector. */
  public static Tensor<Integer> create(int[] data) {
    return Tensor.create(data, Integer.class);
  }

  /** An int matrix. */
  public static Tensor<Integer> create(int[][] data) {
    return Tensor.create(data, Integer.class);
  }

  /** An int tensor of rank 3. */
  public static Tensor<Integer> create(int[][][] data) {
    return Tensor.create(data, Integer.class);
  }

  /** An int tensor of rank 4. */
  public static Tensor<Integer> create(int[][][][] data) {
    return Tensor.create(data, Integer.class);
  }

  /** An int tensor of rank 5. */
  public static Tensor<Integer> create(int[][][][][] data) {
    return Tensor.create(data, Integer.class);
  }

  /** An int tensor of rank 6. */
  public static Tensor<Integer> create(int[][][][][][] data) {
    return Tensor.create(data, Integer.class);
  }

  /** A long scalar. */
  public static Tensor<Long> create(long data) {
    return Tensor.create(data, Long.class);
  }

  /** A long vector. */
  public static Tensor<Long> create(long[] data) {
    return Tensor.create(data, Long.class);
  }

  /** A long matrix. */
  public static Tensor<Long> create(long[][] data) {
    return Tensor.create(data, Long.class);
  }

  /** A long tensor of rank 3. */
  public static Tensor<Long> create(long[][][] data) {
    return Tensor.create(data, Long.class);
  }

  /** A long tensor of rank 4. */
  public static Tensor<Long> create(long[][][][] data) {
    return Tensor.create(data, Long.class);
  }

  /** A long tensor of rank 5. */
  public static Tensor<Long> create(long[][][][][] data) {
    return Tensor.create(data, Long.class);
  }

  /** A long tensor of rank 6. */
  public static Tensor<Long> create(long[][][][][][] data) {
    return Tensor.create(data, Long.class);
  }

  /** A boolean scalar. */
  public static Tensor<Boolean> create(boolean data) {
    return Tensor.create(data, Boolean.class);
  }

  /** A boolean vector. */
  public static Tensor<Boolean> create(boolean[] data) {
    return Tensor.create(data, Boolean.class);
  }

  /** A boolean matrix. */
  public static Tensor<Boolean> create(boolean[][] data) {
    return Tensor.create(data, Boolean.class);
  }

  /** A boolean tensor of rank 3. */
  public static Tensor<Boolean> create(boolean[][][] data) {
    return Tensor.create(data, Boolean.class);
  }

  /** A boolean tensor of rank 4. */
  public static Tensor<Boolean> create(boolean[][][][] data) {
    return Tensor.create(data, Boolean.class);
  }

  /** A boolean tensor of rank 5. */
  public static Tensor<Boolean> create(boolean[][][][][] data) {
    return Tensor.create(data, Boolean.class);
  }

  /** A boolean tensor of rank 6. */
  public static Tensor<Boolean> create(boolean[][][][][][] data) {
    return Tensor.create(data, Boolean.class);
  }

  /** A string scalar. */
  public static Tensor<String> create(byte[] data) {
    return Tensor.create(data, String.class);
  }

  /** A string vector. */
  public static Tensor<String> create(byte[][] data) {
    return Tensor.create(data, String.class);
  }

  /** A string matrix. */
  public static Tensor<String> create(byte[][][] data) {
    return Tensor.create(data, String.class);
  }

  /** A string tensor of rank 3. */
  public static Tensor<String> create(byte[][][][] data) {
    return Tensor.create(data, String.class);
  }

  /** A string tensor of rank 4. */
  public static Tensor<String> create(byte[][][][][] data) {
    return Tensor.create(data, String.class);
  }

  /** A string tensor of rank 5. */
  public static Tensor<String> create(byte[][][][][][] data) {
    return Tensor.create(data, String.class);
  }
}
