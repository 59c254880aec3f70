package org.tensorflow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorflow.Ops.apply;
import static org.tensorflow.Ops.constant;

import org.junit.Test;

public class OpLibraryTest {
  /** scripts/test-java builds it from examples/custom_op. */
  private static final String LIBRARY = "build/java/example_ops.so";

  private static Output<?> zeroOut(ExecutionEnvironment env) {
    return apply(env, "ZeroOut", constant(env, "x", new int[] {5, 4, 3}));
  }

  @Test
  public void loadedOpsRunEagerlyAndInGraphs() {
    try (EagerSession eager = EagerSession.create();
        Graph g = new Graph();
        Session session = new Session(g)) {
      assertThrows(TensorFlowException.class, () -> zeroOut(eager));

      byte[] ops = TensorFlow.loadLibrary(LIBRARY);
      assertTrue(new String(ops, ISO_8859_1).contains("ZeroOut"));
      assertTrue(new String(TensorFlow.registeredOpList(), ISO_8859_1).contains("ZeroOut"));
      assertArrayEquals(ops, TensorFlow.loadLibrary(LIBRARY));

      assertArrayEquals(new int[] {5, 0, 0}, zeroOut(eager).tensor().copyTo(new int[3]));
      try (Tensor<?> y = session.runner().fetch(zeroOut(g)).run().get(0)) {
        assertArrayEquals(new int[] {5, 0, 0}, y.copyTo(new int[3]));
      }
    }
  }
}
