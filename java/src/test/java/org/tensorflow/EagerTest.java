package org.tensorflow;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorflow.Ops.apply;
import static org.tensorflow.Ops.constant;

import dev.tailrace.internal.Handle;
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
  public void outputsAreDescribedBeforeAndAfterTheyAreResolved() {
    try (EagerSession s = EagerSession.create()) {
      EagerOperation unique =
          new EagerOperationBuilder(s, "UniqueWithCountsV2", "unique")
              .addInput(constant(s, "x", new float[] {7, 8, 7}))
              .addInput(constant(s, "axis", new int[] {0}))
              .build();
      assertEquals(3, unique.numOutputs());
      for (int pass = 0; pass < 2; pass++) {
        assertEquals(DataType.INT32, unique.dtype(2));
        assertArrayEquals(new long[] {2}, unique.shape(2));
        try (Tensor<?> counts = unique.tensor(2)) {
          assertArrayEquals(new int[] {2, 1}, counts.copyTo(new int[2]));
        }
      }
      for (int index : new int[] {-1, 3}) {
        assertThrows(IndexOutOfBoundsException.class, () -> unique.dtype(index));
        assertThrows(IndexOutOfBoundsException.class, () -> unique.shape(index));
        assertThrows(IndexOutOfBoundsException.class, () -> unique.tensor(index));
        assertThrows(IndexOutOfBoundsException.class, () -> unique.getUnsafeNativeHandle(index));
      }
    }
  }

  @Test
  public void errorCodesHaveTheOriginalsClasses() {
    try (EagerSession s = EagerSession.create()) {
      DataType[] ints = {DataType.INT32};
      Output<?> queue =
          s.opBuilder("FIFOQueueV2", "queue").setAttr("component_types", ints).build().output(0);
      s.opBuilder("QueueCloseV2", "close").addInput(queue).build();
      OperationBuilder outOfRange = s.opBuilder("QueueDequeueV2", "take").addInput(queue);
      assertThrows(
          IndexOutOfBoundsException.class, outOfRange.setAttr("component_types", ints)::build);

      OperationBuilder variable = s.opBuilder("VarHandleOp", "v").setAttr("shape", Shape.scalar());
      Output<?> unset = variable.setAttr("dtype", DataType.FLOAT).build().output(0);
      OperationBuilder precondition = s.opBuilder("ReadVariableOp", "read").addInput(unset);
      assertThrows(
          IllegalStateException.class, precondition.setAttr("dtype", DataType.FLOAT)::build);

      Output<?> yes = constant(s, "yes", true);
      assertThrows(UnsupportedOperationException.class, () -> apply(s, "Switch", yes, yes));
      assertThrows(TensorFlowException.class, s.opBuilder("Abort", "abort")::build);
    }
  }

  @Test
  public void aReferenceToAQueueIsItsName() {
    try (EagerSession s = EagerSession.create()) {
      OperationBuilder builder = s.opBuilder("FIFOQueue", "queue").setAttr("shared_name", "q");
      builder.setAttr("component_types", new DataType[] {DataType.INT32});
      byte[][] names = builder.build().output(0).tensor().copyTo(new byte[2][]);
      assertArrayEquals(new byte[] {'q'}, names[1]);
    }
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
    assertFreed("Neg", new float[1 << 20]);
    assertFreed("EncodeBase64", new byte[1 << 22]);
  }

  private static void assertFreed(String type, Object input) {
    try (EagerSession s = EagerSession.create()) {
      Output<?> x = constant(s, "x", input);
      Handle first = apply(s, type, x).tensor().handle;
      for (int i = 0; i < 100 && !first.isClosed(); i++) {
        apply(s, type, x);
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
