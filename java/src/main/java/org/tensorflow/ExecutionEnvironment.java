package org.tensorflow;

/** Where operations are made: a {@link Graph} or an {@link EagerSession}. */
public interface ExecutionEnvironment {
  /**
   * Starts an operation.
   *
   * @param type the op, such as {@code MatMul}
   * @param name the operation's own name, which must be unique in a graph
   */
  OperationBuilder opBuilder(String type, String name);
}
