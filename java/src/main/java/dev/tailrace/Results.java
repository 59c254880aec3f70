package dev.tailrace;

import java.util.Collections;
import java.util.Map;
import org.tensorflow.Tensor;

/** The outputs of one run of a {@link Model}. Closing it closes them all. */
public final class Results implements AutoCloseable {
  private final Map<String, Tensor<?>> tensors;

  Results(Map<String, Tensor<?>> tensors) {
    this.tensors = tensors;
  }

  /**
   * The output with this key.
   *
   * @throws IllegalArgumentException if there is none
   */
  public Tensor<?> get(String key) {
    Tensor<?> tensor = tensors.get(key);
    if (tensor == null) {
      throw new IllegalArgumentException(
          "there is no output \"" + key + "\": the outputs are " + tensors.keySet());
    }
    return tensor;
  }

  /** Every output, in the order of their keys. */
  public Map<String, Tensor<?>> asMap() {
    return Collections.unmodifiableMap(tensors);
  }

  @Override
  public void close() {
    tensors.values().forEach(Tensor::close);
  }
}
