package org.tensorflow;

import dev.tailrace.internal.Handle;
import dev.tailrace.internal.Utf8;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.concurrent.Semaphore;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** Operations for a {@link Session} to run. Many threads may use one graph at once. */
public final class Graph implements ExecutionEnvironment, AutoCloseable {
  /** Builds the condition or the body of a loop. */
  public interface WhileSubgraphBuilder {
    /**
     * Adds operations to {@code g}, which may be used only during this call.
     *
     * @param inputs the loop's variables
     * @param outputs to be filled: with one boolean scalar, or with the variables' next values
     */
    void buildSubgraph(Graph g, Output<?>[] inputs, Output<?>[] outputs);
  }

  final Handle handle;

  /** An empty graph. */
  public Graph() {
    this(Native.newGraph(), Native::deleteGraph);
  }

  private Graph(long address, LongConsumer deleter) {
    handle = new Handle(address, "Graph", deleter);
  }

  /** Frees the graph, once its sessions are closed too. It never waits, and may be called again. */
  @Override
  public void close() {
    handle.close();
  }

  /** The operation with this name, or null. */
  public GraphOperation operation(String name) {
    long address = use(g -> Native.findOperation(g, Utf8.encode(name)));
    return address == 0 ? null : new GraphOperation(this, address);
  }

  /** Every operation. */
  public Iterator<Operation> operations() {
    return new Iterator<>() {
      private long[] step = use(g -> Native.nextOperation(g, 0));

      @Override
      public boolean hasNext() {
        return step[0] != 0;
      }

      @Override
      public Operation next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        Operation operation = new GraphOperation(Graph.this, step[0]);
        step = use(g -> Native.nextOperation(g, step[1]));
        return operation;
      }
    };
  }

  @Override
  public GraphOperationBuilder opBuilder(String type, String name) {
    return new GraphOperationBuilder(this, type, name);
  }

  /** Adds the operations of a serialised GraphDef. */
  public void importGraphDef(byte[] graphDef) throws IllegalArgumentException {
    importGraphDef(graphDef, "");
  }

  /** Adds the operations of a serialised GraphDef, each named {@code prefix/name}. */
  public void importGraphDef(byte[] graphDef, String prefix) throws IllegalArgumentException {
    if (graphDef == null || prefix == null) {
      throw new IllegalArgumentException((prefix == null ? "prefix" : "graphDef") + " is null");
    }
    long graph = handle.acquire();
    try {
      Native.importGraphDef(graph, graphDef, Utf8.encode(prefix));
    } finally {
      handle.release();
    }
  }

  /** The graph as a serialised GraphDef. */
  public byte[] toGraphDef() {
    return use(Native::toGraphDef);
  }

  /** Always throws UnsupportedOperationException: Tailrace has no gradients. */
  public Output<?>[] addGradients(String prefix, Output<?>[] y, Output<?>[] x, Output<?>[] dx) {
    throw new UnsupportedOperationException("Tailrace does not compute gradients");
  }

  /** Always throws UnsupportedOperationException: Tailrace has no gradients. */
  public Output<?>[] addGradients(Output<?> y, Output<?>[] x) {
    return addGradients(null, new Output<?>[] {y}, x, null);
  }

  /**
   * Adds a loop that runs its body for as long as its condition holds.
   *
   * @param inputs the first values of the loop's variables
   * @return their last values
   */
  public Output<?>[] whileLoop(
      Output<?>[] inputs,
      WhileSubgraphBuilder cgBuilder,
      WhileSubgraphBuilder bgBuilder,
      String name) {
    byte[] loopName = Utf8.encode(name);
    return use(
        g -> {
          long loop = Native.newWhile(g, encode(inputs));
          long[] condition;
          long[] body;
          try {
            condition = buildSubgraph(Native.whileSubgraph(loop, false), cgBuilder, 1);
            body = buildSubgraph(Native.whileSubgraph(loop, true), bgBuilder, inputs.length);
          } catch (RuntimeException | Error e) {
            Native.abortWhile(loop);
            throw e;
          }
          return decode(Native.finishWhile(loop, condition, body, loopName));
        });
  }

  <R> R use(LongFunction<R> call) {
    long graph = handle.acquire();
    try {
      return call.apply(graph);
    } finally {
      handle.release();
    }
  }

  /** Checks that the operation is one of this graph's. */
  GraphOperation own(Operation operation) {
    if (!(operation instanceof GraphOperation) || ((GraphOperation) operation).graph != this) {
      throw new IllegalArgumentException(
          "the operation '" + operation.name() + "' is not in this Graph");
    }
    return (GraphOperation) operation;
  }

  /** Each output's operation and index. */
  long[] encode(Output<?>[] outputs) {
    long[] words = new long[2 * outputs.length];
    for (int i = 0; i < outputs.length; i++) {
      Output<?> output = outputs[i];
      words[2 * i] = own(output.op()).getUnsafeNativeHandle(output.index());
      words[2 * i + 1] = output.index();
    }
    return words;
  }

  private Output<?>[] decode(long[] words) {
    Output<?>[] outputs = new Output<?>[words.length / 2];
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = new GraphOperation(this, words[2 * i]).output((int) words[2 * i + 1]);
    }
    return outputs;
  }

  private static long[] buildSubgraph(long[] words, WhileSubgraphBuilder builder, int numOutputs) {
    // The loop deletes its subgraphs, so no other thread may still be using one by then.
    Semaphore unused = new Semaphore(0);
    try (Graph subgraph = new Graph(words[words.length - 1], address -> unused.release())) {
      Output<?>[] outputs = new Output<?>[numOutputs];
      builder.buildSubgraph(subgraph, subgraph.decode(words), outputs);
      for (int i = 0; i < numOutputs; i++) {
        if (outputs[i] == null) {
          throw new IllegalArgumentException("the loop's subgraph did not set output " + i);
        }
      }
      return subgraph.encode(outputs);
    } finally {
      unused.acquireUninterruptibly();
    }
  }
}
