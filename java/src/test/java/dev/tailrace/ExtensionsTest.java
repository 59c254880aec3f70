package dev.tailrace;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorflow.Ops.apply;
import static org.tensorflow.Ops.constant;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.tensorflow.EagerSession;
import org.tensorflow.Graph;
import org.tensorflow.Output;
import org.tensorflow.Session;
import org.tensorflow.Tensor;

public class ExtensionsTest {
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  private static ByteBuffer scores(Model model, Tensor<?> image) {
    try (Results results = model.run(Map.of("image", image))) {
      return DirectTensors.view(results.get("digit"));
    }
  }

  @Test
  public void modelsReadOutsideTheirFolderOnlyWhenAllowed() throws IOException {
    Path secret = Files.writeString(folder.newFile().toPath(), "text");
    String graph =
        "node { name: 'path' op: 'Const' attr { key: 'dtype' value { type: DT_STRING } }"
            + " attr { key: 'value' value { tensor { dtype: DT_STRING string_val: '%s' } } } }"
            + " node { name: 'y' op: 'ReadFile' input: 'path' }";
    Path file = folder.newFolder().toPath().resolve("graph.pbtxt");
    try (Model model = Model.load(Files.writeString(file, String.format(graph, secret)))) {
      Exception refusal = assertThrows(SecurityException.class, () -> model.run(Map.of()));
      assertTrue(refusal.getMessage().contains("Model.setAllowFileAccess"));
      Model.setAllowFileAccess(true);
      try (Results results = model.run(Map.of())) {
        assertEquals("text", new String(results.get("y").bytesValue(), StandardCharsets.UTF_8));
      }
    } finally {
      Model.setAllowFileAccess(false);
    }
  }

  @Test
  public void modelsReadDirectBuffersInPlace() {
    ByteBuffer pixels = ByteBuffer.allocateDirect(256).order(ByteOrder.nativeOrder());
    try (Model model = Model.load(Path.of("examples/digits/model"));
        Tensor<Float> image = DirectTensors.wrap(Float.class, new long[] {1, 8, 8, 1}, pixels)) {
      Signature signature = model.signatures().get("serving_default");
      assertEquals("[?, 8, 8, 1]", signature.inputs().get("image").shape().toString());
      ByteBuffer blank = scores(model, image);
      assertEquals(blank, scores(model, image));
      pixels.putFloat(112, 255);
      assertNotEquals(blank, scores(model, image));
      assertThrows(IllegalArgumentException.class, () -> model.run(Map.of("other", image)));
      assertThrows(
          IllegalArgumentException.class,
          () -> DirectTensors.wrap(Float.class, new long[] {65}, pixels));
    }
  }

  @Test
  public void resultsDoNotDependOnAWrappedBuffer() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(8192).alignedSlice(64).limit(4096);
    buffer.order(ByteOrder.nativeOrder());
    try (Graph g = new Graph();
        Session session = new Session(g);
        Tensor<Integer> fed = DirectTensors.wrap(Integer.class, new long[] {1024}, buffer)) {
      apply(g, "Identity", constant(g, "x", new int[1024]));
      try (Tensor<?> same = session.runner().feed("x", fed).fetch("Identity").run().get(0)) {
        buffer.putInt(0, 7);
        assertEquals(0, same.copyTo(new int[1024])[0]);
      }
    }
  }

  @Test(timeout = 120_000)
  public void closeThatRacesAModelsRunThrows() {
    Model model = Model.load(Path.of("examples/digits/model"));
    try (Tensor<?> image = Tensor.create(new float[1][8][8][1])) {
      CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(model::close);
      assertThrows(
          IllegalStateException.class,
          () -> {
            while (true) {
              model.run(Map.of("image", image)).close();
            }
          });
    }
  }

  @Test(timeout = 120_000)
  public void eagerOpsLeaveABoundedNumberOfHandles() {
    long before = Debugging.liveHandleCount();
    try (EagerSession s = EagerSession.create()) {
      Output<?> x = constant(s, "x", new float[1024]);
      for (int i = 0; i < 100_000; i++) {
        apply(s, "Neg", x);
      }
      long live = Debugging.liveHandleCount() - before;
      assertTrue(live + " handles", live > 0 && live < 70_000);
    }
    assertTrue(Debugging.liveHandleCount() <= before);
  }

  @Test
  public void numericsCheckNamesTheJavaCaller() {
    Debugging.enableCheckNumerics();
    try (EagerSession s = EagerSession.create()) {
      String message =
          assertThrows(IllegalArgumentException.class, () -> apply(s, "Log", constant(s, "x", -1f)))
              .getMessage();
      assertTrue(message, message.contains("ExtensionsTest.java"));
    } finally {
      Debugging.disableCheckNumerics();
    }
  }

  @Test
  public void dumpsHoldJavaFrames() throws IOException {
    Debugging.enableDump(folder.getRoot().toPath(), Debugging.DumpMode.FULL_HEALTH);
    try (EagerSession s = EagerSession.create()) {
      apply(s, "Log", constant(s, "x", 2f));
    } finally {
      Debugging.disableDump();
    }
    File frames = folder.getRoot().listFiles((root, name) -> name.endsWith(".stack_frames"))[0];
    String text = Files.readString(frames.toPath(), StandardCharsets.ISO_8859_1);
    assertTrue(text.contains("dumpsHoldJavaFrames"));
  }
}
