package org.tensorflow;

import dev.tailrace.internal.Handle;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Runs a {@link Graph} and holds its variables. Many threads may use one session at once. */
public final class Session implements AutoCloseable {
  /** What one run gave. */
  public static final class Run {
    /** The fetched tensors, in order. The caller closes them. */
    public List<Tensor<?>> outputs;

    /** A serialised RunMetadata, with step_stats if the options have a trace_level. */
    public byte[] metadata;

    /** An empty result. */
    public Run() {}
  }

  private final Graph graph;
  private final Handle handle;
  private final Map<String, Output<?>> outputsByName = new ConcurrentHashMap<>();

  /** A session with the default settings. The graph may go on growing. */
  public Session(Graph g) {
    this(g, null);
  }

  /**
   * A session with the settings of a serialised ConfigProto, of which intra_op_parallelism_threads
   * and operation_timeout_in_ms have an effect.
   */
  public Session(Graph g, byte[] config) {
    this(g, g.<Long>use(graph -> Native.newSession(graph, config)).longValue());
  }

  Session(Graph graph, long address) {
    this.graph = graph;
    handle = new Handle(address, "Session", Native::deleteSession);
  }

  /**
   * Frees the session. Runs in progress are cancelled, and throw IllegalStateException. It may be
   * called again.
   */
  @Override
  public void close() {
    if (handle.tryAcquire()) {
      handle.close();
      Native.cancelSession(handle.address());
      handle.release();
    }
  }

  /** Starts to describe a run. */
  public Runner runner() {
    return new Runner();
  }

  /** The feeds, fetches and targets of a run. It is for one thread, and may be run many times. */
  public final class Runner {
    private final List<Output<?>> feeds = new ArrayList<>(2);
    private final List<Tensor<?>> values = new ArrayList<>(2);
    private final List<Output<?>> fetches = new ArrayList<>(2);
    private final List<GraphOperation> targets = new ArrayList<>();
    private byte[] options;

    /** The same as {@link Session#runner}. */
    public Runner() {}

    /** Gives a value to {@code name:index}, or to output 0 of {@code name}. */
    public Runner feed(String operation, Tensor<?> t) {
      return feed(output(operation), t);
    }

    /** Gives a value to an output of the operation with this name. */
    public Runner feed(String operation, int index, Tensor<?> t) {
      return feed(operation(operation).output(index), t);
    }

    /** Gives a value to an output. The caller keeps the tensor. */
    public synchronized Runner feed(Operand<?> operand, Tensor<?> t) {
      feeds.add(operand.asOutput());
      values.add(t);
      return this;
    }

    /** Asks for {@code name:index}, or for output 0 of {@code name}. */
    public Runner fetch(String operation) {
      return fetch(output(operation));
    }

    /** Asks for an output of the operation with this name. */
    public Runner fetch(String operation, int index) {
      return fetch(operation(operation).output(index));
    }

    /** Asks for an output. */
    public synchronized Runner fetch(Output<?> output) {
      fetches.add(output);
      return this;
    }

    /** Asks for an operand's output. */
    public Runner fetch(Operand<?> operand) {
      return fetch(operand.asOutput());
    }

    /** Runs the operation with this name, without fetching anything from it. */
    public Runner addTarget(String operation) {
      return addTarget(operation(operation));
    }

    /** Runs an operation, without fetching anything from it. */
    public synchronized Runner addTarget(Operation operation) {
      targets.add(graph.own(operation));
      return this;
    }

    /** Runs an operand's operation, without fetching anything from it. */
    public Runner addTarget(Operand<?> operand) {
      return addTarget(operand.asOutput().op());
    }

    /** Takes a serialised RunOptions, whose timeout_in_ms and trace_level have an effect. */
    public synchronized Runner setOptions(byte[] options) {
      this.options = options;
      return this;
    }

    /** Runs, and returns the fetched tensors in order. The caller closes them. */
    public List<Tensor<?>> run() {
      return execute(false).outputs;
    }

    /** Runs, and returns the fetched tensors together with the run's metadata. */
    public Run runAndFetchMetadata() {
      return execute(true);
    }

    private synchronized Run execute(boolean wantsMetadata) {
      long[] call = new long[3 * (feeds.size() + fetches.size()) + targets.size()];
      int next = encode(fetches, call, encode(feeds, call, 0));
      for (int i = 0; i < targets.size(); i++) {
        call[next++] = targets.get(i).getUnsafeNativeHandle();
      }
      Run run = new Run();
      long session = handle.acquire();
      try {
        Tensor.acquireAll(values, call, next);
        try {
          run.metadata =
              Native.run(
                  session, options, call, feeds.size(), fetches.size(), targets.size(), wantsMetadata);
        } finally {
          Tensor.releaseAll(values);
        }
      } catch (TensorFlowException e) {
        handle.checkOpen(); // A close shows here as a cancellation.
        throw e;
      } finally {
        handle.release();
      }
      run.outputs = Tensor.adoptAll(call, next + feeds.size());
      return run;
    }
  }

  private int encode(List<Output<?>> outputs, long[] call, int next) {
    for (int i = 0; i < outputs.size(); i++) {
      Output<?> output = outputs.get(i);
      call[next++] = graph.own(output.op()).getUnsafeNativeHandle(output.index());
      call[next++] = output.index();
    }
    return next;
  }

  private GraphOperation operation(String name) {
    GraphOperation operation = graph.operation(name);
    if (operation == null) {
      throw new IllegalArgumentException("No Operation named [" + name + "] in the Graph");
    }
    return operation;
  }

  private Output<?> output(String name) {
    Output<?> known = outputsByName.get(name);
    return known != null ? known : outputsByName.computeIfAbsent(name, this::parseOutput);
  }

  private Output<?> parseOutput(String name) {
    int colon = name.lastIndexOf(':');
    if (colon >= 0 && name.substring(colon + 1).matches("[0-9]{1,9}")) {
      return operation(name.substring(0, colon)).output(Integer.parseInt(name.substring(colon + 1)));
    }
    return operation(name).output(0);
  }
}
