package bench;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;
import org.tensorflow.*;

/** Small calls through org.tensorflow. bench/java/run measures them on each jar. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class Calls {
  private EagerSession eager;
  private Output<?> scalar;
  private Graph graph;
  private Session session;
  private final float[][] features = new float[1][16];

  /** The model is relu(x W) V, with layers of 16, 32 and 4. */
  @Setup
  public void open() {
    eager = EagerSession.create();
    scalar = constant(eager, "x", 1.5f);
    graph = new Graph();
    Output<?> x =
        graph.opBuilder("Placeholder", "x").setAttr("dtype", DataType.FLOAT).build().output(0);
    Output<?> hidden = apply(graph, "MatMul", "xw", x, constant(graph, "w", new float[16][32]));
    Output<?> active = graph.opBuilder("Relu", "relu").addInput(hidden).build().output(0);
    apply(graph, "MatMul", "y", active, constant(graph, "v", new float[32][4]));
    session = new Session(graph);
  }

  @TearDown
  public void close() {
    session.close();
    graph.close();
    eager.close();
  }

  @Benchmark
  public Object eagerAdd() {
    return apply(eager, "Add", "add", scalar, scalar);
  }

  @Benchmark
  public Object tinyModel() {
    try (Tensor<Float> x = Tensors.create(features);
        Tensor<?> y = session.runner().feed("x", x).fetch("y").run().get(0)) {
      return y.copyTo(new float[1][4]);
    }
  }

  private static Output<?> apply(
      ExecutionEnvironment env, String type, String name, Output<?> a, Output<?> b) {
    return env.opBuilder(type, name).addInput(a).addInput(b).build().output(0);
  }

  private static Output<?> constant(ExecutionEnvironment env, String name, Object value) {
    try (Tensor<?> t = Tensor.create(value)) {
      OperationBuilder builder = env.opBuilder("Const", name);
      return builder.setAttr("dtype", t.dataType()).setAttr("value", t).build().output(0);
    }
  }
}
