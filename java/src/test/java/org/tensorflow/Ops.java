package org.tensorflow;

/** Short ways to build operations in tests. */
public final class Ops {
  private Ops() {}

  public static Output<?> constant(ExecutionEnvironment env, String name, Object value) {
    try (Tensor<?> tensor = Tensor.create(value)) {
      OperationBuilder builder = env.opBuilder("Const", name);
      return builder.setAttr("dtype", tensor.dataType()).setAttr("value", tensor).build().output(0);
    }
  }

  public static Output<?> apply(ExecutionEnvironment env, String type, Output<?>... inputs) {
    OperationBuilder builder = env.opBuilder(type, type);
    for (Output<?> input : inputs) {
      builder.addInput(input);
    }
    return builder.build().output(0);
  }
}
