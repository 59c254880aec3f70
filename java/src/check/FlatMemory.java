import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.tensorflow.EagerSession;
import org.tensorflow.OperationBuilder;
import org.tensorflow.Output;
import org.tensorflow.Tensor;

/** Fails if a million eager ops make the process grow. It needs a heap of fixed size. */
public final class FlatMemory {
  /** Past the half million results that a session may hold before it forces a collection. */
  private static final int WARM_UP = 1_000_000;

  private static final long MOST_GROWTH_KB = 24 << 10;

  private FlatMemory() {}

  public static void main(String[] args) throws IOException {
    try (EagerSession s = EagerSession.create();
        Tensor<?> one = Tensor.create(1f)) {
      OperationBuilder constant = s.opBuilder("Const", "x").setAttr("dtype", one.dataType());
      Output<?> x = constant.setAttr("value", one).build().output(0);
      long before = 0;
      for (int i = 0; i < WARM_UP + 1_000_000; i++) {
        s.opBuilder("Add", "add").addInput(x).addInput(x).build();
        if (i == WARM_UP) {
          before = residentKilobytes();
        }
      }
      long after = residentKilobytes();
      System.out.println("Resident: " + before + " KB, and a million ops later " + after + " KB");
      if (after - before > MOST_GROWTH_KB) {
        throw new AssertionError("native memory grew");
      }
    }
  }

  private static long residentKilobytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.split("VmRSS:\\s*")[1].split(" ")[0]);
  }
}
