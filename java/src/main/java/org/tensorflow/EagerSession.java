package org.tensorflow;

import dev.tailrace.internal.Handle;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Objects;

/**
 * Runs each op as soon as it is built. Results are freed when they become unreachable, and at the
 * latest by {@link #close}. Many threads may use one session at once.
 */
public final class EagerSession implements ExecutionEnvironment, AutoCloseable {
  /** What to do with an input that is on another device. With only the CPU, none ever is. */
  public enum DevicePlacementPolicy {
    /** Fail. */
    EXPLICIT,
    /** Copy it, with a warning. */
    WARN,
    /** Copy it. */
    SILENT,
    /** Copy it if it is INT32, or else fail. */
    SILENT_FOR_INT32
  }

  /** When the results of unreachable operations are freed. */
  public enum ResourceCleanupStrategy {
    /** By a thread of the session's own, and also as for ON_SAFE_POINTS. The default. */
    IN_BACKGROUND,
    /** Whenever an operation is started. */
    ON_SAFE_POINTS,
    /** Only when the session is closed. */
    ON_SESSION_CLOSE
  }

  /** The settings of a new session. */
  public static class Options {
    private ResourceCleanupStrategy strategy = ResourceCleanupStrategy.IN_BACKGROUND;
    private byte[] config;

    private Options() {}

    /** Has no effect: an op has always ended when its {@code build()} returns. */
    public Options async(boolean value) {
      return this;
    }

    /** Has no effect: everything runs on the CPU. */
    public Options devicePlacementPolicy(DevicePlacementPolicy value) {
      return this;
    }

    /** Chooses when unreachable results are freed. */
    public Options resourceCleanupStrategy(ResourceCleanupStrategy value) {
      strategy = Objects.requireNonNull(value);
      return this;
    }

    /** Takes a serialised ConfigProto, whose intra_op_parallelism_threads has an effect. */
    public Options config(byte[] value) {
      config = value;
      return this;
    }

    /** Opens a session. */
    public EagerSession build() {
      return buildForGcTest(new ReferenceQueue<>());
    }

    EagerSession buildForGcTest(ReferenceQueue<Object> queue) {
      return new EagerSession(this, queue);
    }
  }

  /** Native objects that are deleted once, after their Java owner is collected or at close. */
  abstract static class NativeReference extends PhantomReference<Object> {
    final long bytes;
    /** Its place in the collector, or -1. */
    int slot = -1;

    private final Collector collector;

    /** Attaches itself, and so throws if the session is closed. */
    public NativeReference(EagerSession session, Object owner) {
      this(session.collector, owner, 0);
      collector.attach(this);
    }

    /** The caller attaches it when it is complete, since a close may delete it at once. */
    NativeReference(Collector collector, Object owner, long bytes) {
      super(owner, collector.queue);
      this.collector = collector;
      this.bytes = bytes;
    }

    /** Gives up the native objects without deleting them. */
    @Override
    public void clear() {
      collector.detach(this);
      super.clear();
    }

    abstract void delete();
  }

  private static volatile EagerSession defaultSession;

  final Handle handle;
  final Collector collector;
  private final ResourceCleanupStrategy strategy;

  private EagerSession(Options options, ReferenceQueue<Object> queue) {
    strategy = options.strategy;
    collector = new Collector(queue);
    handle = new Handle(Native.newContext(options.config), "EagerSession", this::delete);
    if (strategy == ResourceCleanupStrategy.IN_BACKGROUND) {
      collector.startThread();
    }
  }

  /**
   * Opens the default session with these options.
   *
   * @throws IllegalStateException if it is open already
   */
  public static synchronized EagerSession initDefault(Options options) {
    if (defaultSession != null) {
      throw new IllegalStateException("the default EagerSession is already open");
    }
    defaultSession = options.build();
    return defaultSession;
  }

  /** The session that lasts as long as the program. The first call opens it if need be. */
  public static EagerSession getDefault() {
    if (defaultSession == null) {
      synchronized (EagerSession.class) {
        if (defaultSession == null) {
          initDefault(options());
        }
      }
    }
    return defaultSession;
  }

  /** Opens a session with the default options. */
  public static EagerSession create() {
    return options().build();
  }

  /** The default options, to change and then build. */
  public static Options options() {
    return new Options();
  }

  /**
   * Frees every result and tensor of the session. An op that another thread is running throws
   * IllegalStateException when it ends, and the memory is freed then. It may be called again.
   *
   * @throws IllegalStateException for the default session
   */
  @Override
  public synchronized void close() {
    if (this == defaultSession) {
      throw new IllegalStateException("the default EagerSession cannot be closed");
    }
    handle.close();
  }

  @Override
  public OperationBuilder opBuilder(String type, String name) {
    if (strategy != ResourceCleanupStrategy.ON_SESSION_CLOSE) {
      collector.deleteCollected();
    }
    return new EagerOperationBuilder(this, type, name);
  }

  ResourceCleanupStrategy resourceCleanupStrategy() {
    return strategy;
  }

  private void delete(long context) {
    collector.close();
    Native.deleteContext(context);
  }
}
