package dev.tailrace;

import dev.tailrace.internal.TensorAccess;
import dev.tailrace.internal.Utf8;
import org.tensorflow.DataType;
import org.tensorflow.Shape;

/** What a signature declares about one of its inputs or outputs. */
public final class TensorSpec {
  private final String name;
  private final int typeCode;
  private final Shape shape;

  TensorSpec(long spec) {
    name = Utf8.decode(Native.specName(spec));
    typeCode = Native.specType(spec);
    shape = TensorAccess.get().shape(Native.specShape(spec));
  }

  /** The tensor's name in the graph, which a {@code Session} can feed or fetch. */
  public String name() {
    return name;
  }

  /**
   * The type of the elements.
   *
   * @throws IllegalArgumentException if {@link DataType} has no constant for it
   */
  public DataType dataType() {
    return TensorAccess.get().dataType(typeCode);
  }

  /** The shape, which may be partly unknown. */
  public Shape shape() {
    return shape;
  }

  @Override
  public String toString() {
    return name + " " + shape;
  }
}
