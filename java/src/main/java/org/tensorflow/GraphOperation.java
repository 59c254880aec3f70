package org.tensorflow;

import dev.tailrace.internal.Utf8;

/** A node of a {@link Graph}. Once the graph is closed, its methods throw. */
public final class GraphOperation extends AbstractOperation {
  final Graph graph;
  private final long address;
  private final int numOutputs;

  GraphOperation(Graph graph, long address) {
    this.graph = graph;
    this.address = address;
    numOutputs = graph.use(g -> Native.numOutputs(address));
  }

  @Override
  public String name() {
    return Utf8.decode(graph.use(g -> Native.operationName(address)));
  }

  @Override
  public String type() {
    return Utf8.decode(graph.use(g -> Native.operationType(address)));
  }

  @Override
  public int numOutputs() {
    graph.handle.checkOpen();
    return numOutputs;
  }

  @Override
  public int outputListLength(String name) {
    return graph.use(g -> Native.graphListLength(address, Utf8.encode(name), false));
  }

  @Override
  public int inputListLength(String name) {
    return graph.use(g -> Native.graphListLength(address, Utf8.encode(name), true));
  }

  @Override
  public int hashCode() {
    return Long.hashCode(address);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof GraphOperation
        && graph == ((GraphOperation) other).graph
        && address == ((GraphOperation) other).address;
  }

  @Override
  long getUnsafeNativeHandle(int outputIndex) {
    if (outputIndex < 0 || outputIndex >= numOutputs) {
      throw new IndexOutOfBoundsException(
          this + " has " + numOutputs + " outputs, so there is no output " + outputIndex);
    }
    return address;
  }

  long getUnsafeNativeHandle() {
    return address;
  }

  @Override
  long[] shape(int outputIndex) {
    return graph.use(g -> Native.outputShape(g, getUnsafeNativeHandle(outputIndex), outputIndex));
  }

  @Override
  DataType dtype(int outputIndex) {
    return DataType.fromC(
        graph.use(g -> Native.outputType(getUnsafeNativeHandle(outputIndex), outputIndex)));
  }

  @Override
  Tensor<?> tensor(int outputIndex) {
    throw new IllegalStateException("an output of a Graph has no value until a Session fetches it");
  }
}
