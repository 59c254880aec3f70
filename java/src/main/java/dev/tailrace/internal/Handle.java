package dev.tailrace.internal;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.LongConsumer;

/**
 * A native object and a count of the calls that are using it. After {@link #close} no new use
 * starts, and whoever ends the last one deletes the object.
 */
public class Handle implements AutoCloseable {
  private static final AtomicIntegerFieldUpdater<Handle> STATE =
      AtomicIntegerFieldUpdater.newUpdater(Handle.class, "state");
  private static final int CLOSED = Integer.MIN_VALUE;

  private final long address;
  private final String className;
  private final LongConsumer deleter;
  /** The sign bit is CLOSED, and the others count uses. */
  private volatile int state;

  public Handle(long address, String className, LongConsumer deleter) {
    this.address = address;
    this.className = className;
    this.deleter = deleter;
  }

  /** Starts a use, which {@link #release} must end, and returns the object's address. */
  public final long acquire() {
    if (!tryAcquire()) {
      throw closedException();
    }
    return address;
  }

  public final boolean tryAcquire() {
    for (int seen = state; seen >= 0; seen = state) {
      if (STATE.compareAndSet(this, seen, seen + 1)) {
        return true;
      }
    }
    return false;
  }

  public final void release() {
    if (STATE.decrementAndGet(this) == CLOSED) {
      deleter.accept(address);
    }
  }

  /** Valid only during a use. */
  public final long address() {
    return address;
  }

  public final boolean isClosed() {
    return state < 0;
  }

  public final void checkOpen() {
    if (isClosed()) {
      throw closedException();
    }
  }

  @Override
  public final void close() {
    for (int seen = state; seen >= 0; seen = state) {
      if (STATE.compareAndSet(this, seen, seen | CLOSED)) {
        if (seen == 0) {
          deleter.accept(address);
        }
        return;
      }
    }
  }

  protected RuntimeException closedException() {
    return new IllegalStateException("close() has been called on the " + className);
  }
}
