import dev.tailrace.Debugging;
import java.lang.ref.Reference;
import org.tensorflow.EagerSession;
import org.tensorflow.EagerSession.ResourceCleanupStrategy;
import org.tensorflow.OperationBuilder;
import org.tensorflow.Output;
import org.tensorflow.Tensor;

/**
 * Fails if eager ops in one open session leave handles or malloc's memory behind. Its arguments are
 * the library made from flat_memory.c, how many million ops to run, and what to leak on purpose:
 * "nothing", "bytes" or "handles".
 */
public final class FlatMemory {
  private static final int OPS_PER_STEP = 4;
  private static final int STEPS_PER_MILLION = 1_000_000 / OPS_PER_STEP;
  private static final int WARM_UP_STEPS = 5_000;

  /** Asking malloc walks all its free blocks. */
  private static final int STEPS_PER_SAMPLE = 5_003;

  /** The JVM's compilers and collector use malloc too. */
  private static final long MOST_KEPT_BYTES = 1 << 20;

  /** Results that are unreachable, but not yet collected. */
  private static final long MOST_WAITING_BYTES = 64 << 20;

  private FlatMemory() {}

  private static native long bytesInUse();

  private static native long leakOneByte();

  public static void main(String[] args) throws InterruptedException {
    System.load(args[0]);
    String leak = args[2];
    EagerSession.Options options = EagerSession.options();
    if (leak.equals("handles")) {
      options.resourceCleanupStrategy(ResourceCleanupStrategy.ON_SESSION_CLOSE);
    }
    try (EagerSession s = options.build()) {
      Output<?> x = constant(s, 1f);
      long handles = Debugging.liveHandleCount();
      for (int i = 0; i < WARM_UP_STEPS; i++) {
        step(s, x, i);
      }
      collectUntil(handles);
      long start = bytesInUse();
      for (int million = 1; million <= Integer.parseInt(args[1]); million++) {
        long peak = 0;
        for (int i = 0; i < STEPS_PER_MILLION; i++) {
          step(s, x, i);
          if (leak.equals("bytes")) {
            leakOneByte();
          }
          if (i % STEPS_PER_SAMPLE == 0) {
            peak = Math.max(peak, bytesInUse() - start);
          }
        }
        long keptHandles = collectUntil(handles) - handles;
        long kept = bytesInUse() - start;
        System.out.printf(
            "%d million ops: %+d KB at most, and after a collection %+d KB and %+d handles%n",
            million, peak >> 10, kept >> 10, keptHandles);
        require(keptHandles == 0, "handles leaked");
        require(kept <= MOST_KEPT_BYTES, "bytes leaked");
        require(peak <= MOST_WAITING_BYTES, "too many results waited for a collection");
      }
      Reference.reachabilityFence(x);
    }
  }

  /** An op with a tensor attribute, a plain one, one with a list, and one whose result is read. */
  private static void step(EagerSession s, Output<?> x, int i) {
    Output<?> y = constant(s, (float) i);
    y = s.opBuilder("Add", "add").addInput(x).addInput(y).build().output(0);
    y = s.opBuilder("AddN", "sum").addInputList(new Output<?>[] {x, y}).build().output(0);
    y = s.opBuilder("Neg", "negative").addInput(y).build().output(0);
    require(y.tensor().floatValue() == -2f - i, "a result is wrong");
  }

  private static Output<?> constant(EagerSession s, float value) {
    try (Tensor<?> tensor = Tensor.create(value)) {
      OperationBuilder builder = s.opBuilder("Const", "constant");
      return builder.setAttr("dtype", tensor.dataType()).setAttr("value", tensor).build().output(0);
    }
  }

  /** Returns the number of handles once it is down to {@code wanted}, or has stopped falling. */
  private static long collectUntil(long wanted) throws InterruptedException {
    long before;
    do {
      before = Debugging.liveHandleCount();
      System.gc();
      Thread.sleep(500);
    } while (Debugging.liveHandleCount() > wanted && Debugging.liveHandleCount() < before);
    return Debugging.liveHandleCount();
  }

  private static void require(boolean condition, String failure) {
    if (!condition) {
      throw new AssertionError(failure);
    }
  }
}
