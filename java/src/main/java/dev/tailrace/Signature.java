package dev.tailrace;

import dev.tailrace.internal.Utf8;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** One way to call a {@link Model}. */
public final class Signature {
  final long address;
  private final String key;
  private final Map<String, TensorSpec> inputs;
  private final Map<String, TensorSpec> outputs;

  Signature(long address) {
    this.address = address;
    key = Utf8.decode(Native.signatureKey(address));
    inputs = specs(address, true);
    outputs = specs(address, false);
  }

  /** The signature's name, such as {@code serving_default}. */
  public String key() {
    return key;
  }

  /** The inputs, in the order of their keys. */
  public Map<String, TensorSpec> inputs() {
    return inputs;
  }

  /** The outputs, in the order of their keys. */
  public Map<String, TensorSpec> outputs() {
    return outputs;
  }

  @Override
  public String toString() {
    return key + ": " + inputs + " -> " + outputs;
  }

  private static Map<String, TensorSpec> specs(long signature, boolean isInput) {
    Map<String, TensorSpec> specs = new LinkedHashMap<>();
    long spec;
    for (int i = 0; (spec = Native.spec(signature, i, isInput)) != 0; i++) {
      specs.put(Utf8.decode(Native.specKey(spec)), new TensorSpec(spec));
    }
    return Collections.unmodifiableMap(specs);
  }
}
