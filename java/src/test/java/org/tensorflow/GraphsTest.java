package org.tensorflow;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorflow.Ops.apply;
import static org.tensorflow.Ops.constant;

import java.util.concurrent.CompletableFuture;
import org.junit.Test;

public class GraphsTest {
  private static Output<?> countTo(Graph g, long limit) {
    return g.whileLoop(
        new Output<?>[] {constant(g, "start", 0L)},
        (c, in, out) -> out[0] = apply(c, "Less", in[0], constant(c, "limit", limit)),
        (b, in, out) -> out[0] = apply(b, "Add", in[0], constant(b, "one", 1L)),
        "loop")[0];
  }

  @Test
  public void importedGraphsRunByName() {
    try (Graph first = new Graph();
        Graph second = new Graph();
        Session session = new Session(second);
        Tensor<String> text = Tensors.create("a string too long to be stored inline")) {
      apply(first, "Identity", constant(first, "x", new byte[] {1}));
      second.importGraphDef(first.toGraphDef(), "é");
      try (Tensor<?> y = session.runner().feed("é/x", text).fetch("é/Identity:0").run().get(0)) {
        assertArrayEquals(text.bytesValue(), y.bytesValue());
      }
      assertThrows(IllegalArgumentException.class, () -> session.runner().fetch("missing"));
      assertThrows(IndexOutOfBoundsException.class, () -> session.runner().fetch("é/x:1").run());
      Output<?> foreign = first.operation("x").output(0);
      assertThrows(IllegalArgumentException.class, () -> session.runner().fetch(foreign).run());
      assertThrows(IllegalArgumentException.class, () -> first.importGraphDef(new byte[] {-1}));
    }
  }

  @Test
  public void loopsRun() {
    try (Graph g = new Graph();
        Session session = new Session(g);
        Tensor<?> count = session.runner().fetch(countTo(g, 5)).run().get(0)) {
      assertEquals(5, count.longValue());
    }
  }

  @Test(timeout = 120_000)
  public void closeEndsARunWithAnException() {
    try (Graph g = new Graph()) {
      Session session = new Session(g);
      Session.Runner endless = session.runner().fetch(countTo(g, Long.MAX_VALUE));
      CompletableFuture.delayedExecutor(50, MILLISECONDS).execute(session::close);
      assertThrows(IllegalStateException.class, endless::run);
    }
  }

  @Test(timeout = 120_000)
  public void closingAnythingThatARunUsesThrows() {
    for (int round = 0; round < 30; round++) {
      try (Graph g = new Graph();
          Session session = new Session(g);
          Tensor<?> value = Tensor.create(new float[4096])) {
        apply(g, "Neg", constant(g, "x", new float[4096]));
        Runnable[] closers = {session::close, value::close, g::close};
        CompletableFuture.runAsync(closers[round % 3]);
        CompletableFuture.runAsync(closers[round % 3]);
        assertThrows(
            IllegalStateException.class,
            () -> {
              while (true) {
                session.runner().feed("x", 0, value).fetch("Neg").run().get(0).close();
              }
            });
      }
    }
  }

  @Test
  public void abortFailsTheRunAndNotTheProcess() {
    try (Graph g = new Graph();
        Session session = new Session(g)) {
      g.opBuilder("Abort", "abort").setAttr("error_msg", "enough").build();
      Session.Runner runner = session.runner().addTarget("abort");
      Exception e = assertThrows(TensorFlowException.class, runner::run);
      assertTrue(e.getMessage(), e.getMessage().contains("enough"));
    }
  }

  @Test
  public void missingFilesThrow() {
    assertThrows(TensorFlowException.class, () -> SavedModelBundle.load("missing", "serve"));
    assertThrows(UnsatisfiedLinkError.class, () -> TensorFlow.loadLibrary("missing.so"));
  }
}
