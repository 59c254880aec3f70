package org.tensorflow;

import java.util.Arrays;
import java.util.StringJoiner;

/** A shape whose rank or dimensions may be unknown. */
public final class Shape {
  /** Null if the rank is unknown. */
  private final long[] dims;

  Shape(long[] dims) {
    this.dims = dims;
  }

  /** A shape of unknown rank. */
  public static Shape unknown() {
    return new Shape(null);
  }

  /** The shape with no dimensions. */
  public static Shape scalar() {
    return new Shape(new long[0]);
  }

  /** A shape with these dimensions, in which -1 is an unknown one. */
  public static Shape make(long firstDimensionSize, long... otherDimensionSizes) {
    long[] dims = new long[1 + otherDimensionSizes.length];
    dims[0] = firstDimensionSize;
    System.arraycopy(otherDimensionSizes, 0, dims, 1, otherDimensionSizes.length);
    return new Shape(dims);
  }

  /** The rank, or -1 if it is unknown. */
  public int numDimensions() {
    return dims == null ? -1 : dims.length;
  }

  /** The size of a dimension, or -1 if it is unknown. */
  public long size(int i) {
    return dims[i];
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(dims);
  }

  /** A shape that is not fully known equals only itself. */
  @Override
  public boolean equals(Object other) {
    return this == other
        || other instanceof Shape
            && dims != null
            && Arrays.equals(dims, ((Shape) other).dims)
            && Arrays.stream(dims).noneMatch(dim -> dim == -1);
  }

  @Override
  public String toString() {
    if (dims == null) {
      return "<unknown>";
    }
    StringJoiner text = new StringJoiner(", ", "[", "]");
    for (long dim : dims) {
      text.add(dim == -1 ? "?" : Long.toString(dim));
    }
    return text.toString();
  }

  long[] asArray() {
    return dims;
  }
}
