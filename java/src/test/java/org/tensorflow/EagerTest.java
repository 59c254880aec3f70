package org.tensorflow;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorflow.Ops.apply;
import static org.tensorflow.Ops.constant;

import java.util.concurrent.CompletableFuture;
import org.junit.Test;

public class EagerTest {
  @Test
  public void listsHaveTheirLengthsUntilClose() {
    EagerSession s = EagerSession.create();
    Output<?> x = constant(s, "x", new int[] {1, 2, 3, 4});
    Operation sum = s.opBuilder("AddN", "sum").addInputList(new Output<?>[] {x, x}).build();
    assertEquals(2, sum.inputListLength("inputs"));
    OperationBuilder builder = s.opBuilder("Split", "split").setAttr("num_split", 2);
    Operation split = builder.addInput(constant(s, "axis", 0)).addInput(sum.output(0)).build();
    assertEquals(2, split.outputListLength("output"));
    assertArrayEquals(new int[] {6, 8}, split.output(1).tensor().copyTo(new int[2]));
    assertThrows(IllegalArgumentException.class, () -> split.inputListLength("other"));
    assertThrows(IndexOutOfBoundsException.class, () -> split.output(2).shape());
    s.close();
    s.close();
    assertThrows(IllegalStateException.class, () -> split.outputListLength("output"));
    assertThrows(
        IllegalStateException.class, () -> new EagerOperation(s, 1, new long[] {1}, "Add", "add"));
  }

  @Test
  public void mistakesThrow() {
    try (EagerSession s = EagerSession.create();
        Graph g = new Graph()) {
      Output<?> one = constant(s, "one", 1);
      Output<?> half = constant(s, "half", 0.5f);
      assertThrows(TensorFlowException.class, () -> apply(s, "NoSuchOp"));
      assertThrows(IllegalArgumentException.class, () -> apply(s, "Add", one, half));
      assertThrows(IllegalArgumentException.class, () -> apply(s, "Neg", constant(g, "c", 1)));
      EagerSession other = EagerSession.create();
      Output<?> foreign = constant(other, "two", 2);
      assertEquals(3, apply(s, "Add", one, foreign).tensor().intValue());
      other.close();
      assertThrows(IllegalStateException.class, () -> apply(s, "Add", one, foreign));
    }
  }

  @Test(timeout = 120_000)
  public void unreachableResultsAreFreed() {
    try (EagerSession s = EagerSession.create()) {
      Output<?> x = constant(s, "x", new float[1 << 20]);
      dev.tailrace.internal.Handle first = apply(s, "Neg", x).tensor().handle;
      for (int i = 0; i < 300 && !first.isClosed(); i++) {
        apply(s, "Neg", x);
      }
      assertTrue(first.isClosed());
    }
  }

  @Test(timeout = 120_000)
  public void closeThatRacesARunThrows() {
    for (int round = 0; round < 20; round++) {
      EagerSession s = EagerSession.create();
      Output<?> x = constant(s, "x", 1f);
      CompletableFuture.runAsync(s::close);
      assertThrows(
          IllegalStateException.class,
          () -> {
            while (true) {
              apply(s, "Add", x, x).tensor();
            }
          });
    }
  }
}
