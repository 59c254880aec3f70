package org.tensorflow;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Arrays;
import org.tensorflow.EagerSession.NativeReference;

/** Frees an eager session's native objects, when their owners are collected or it closes. */
final class Collector {
  /** Roughly what an operation costs in native memory, beyond its results' elements. */
  private static final long OPERATION_BYTES = 256;

  private static final long FEWEST_OPERATIONS = 1 << 16;
  private static final long SMALLEST_BYTE_BUDGET = 128L << 20;
  private static final long QUEUE_WAIT_MILLISECONDS = 5;

  final ReferenceQueue<Object> queue;
  private NativeReference[] live = new NativeReference[16];
  private int size;
  private long bytes;
  private long byteBudget;
  private long sizeBudget;
  private volatile boolean overBudget;
  private boolean closed;
  private Thread thread;

  Collector(ReferenceQueue<Object> queue) {
    this.queue = queue;
    renewBudgets();
  }

  synchronized void attach(NativeReference reference) {
    if (closed) {
      throw new IllegalStateException("close() has been called on the EagerSession");
    }
    if (size == live.length) {
      live = Arrays.copyOf(live, 2 * size);
    }
    reference.slot = size;
    live[size++] = reference;
    bytes += reference.bytes;
    if (bytes > byteBudget || size > sizeBudget) {
      overBudget = true;
    }
  }

  /** Returns whether it was attached. */
  synchronized boolean detach(NativeReference reference) {
    int slot = reference.slot;
    if (slot < 0) {
      return false;
    }
    live[slot] = live[--size];
    live[slot].slot = slot;
    live[size] = null;
    reference.slot = -1;
    bytes -= reference.bytes;
    return true;
  }

  synchronized void startThread() {
    thread = new Thread(this::deleteUntilInterrupted, "tailrace-eager-cleanup");
    thread.setDaemon(true);
    thread.start();
  }

  /** Frees what has been collected, on the calling thread. */
  void deleteCollected() {
    for (Reference<?> reference; (reference = queue.poll()) != null; ) {
      delete(reference);
    }
    if (overBudget) {
      collectNow();
    }
  }

  synchronized void close() {
    closed = true;
    if (thread != null) {
      thread.interrupt();
    }
    while (size > 0) {
      delete(live[size - 1]);
    }
  }

  /** The JVM cannot see native memory, so small Java objects could pin any amount of it. */
  private void collectNow() {
    System.gc();
    try {
      for (Reference<?> reference; (reference = queue.remove(QUEUE_WAIT_MILLISECONDS)) != null; ) {
        delete(reference);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    renewBudgets();
  }

  /** A collection takes time in proportion to the heap, so a larger heap gets fewer of them. */
  private synchronized void renewBudgets() {
    long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    long operations = Math.min(heap, SMALLEST_BYTE_BUDGET) / OPERATION_BYTES;
    sizeBudget = Math.max(Math.max(FEWEST_OPERATIONS, operations), 2L * size);
    byteBudget = Math.max(SMALLEST_BYTE_BUDGET, 2 * bytes);
    overBudget = false;
  }

  private void deleteUntilInterrupted() {
    try {
      while (true) {
        delete(queue.remove());
      }
    } catch (InterruptedException e) {
      // The session has closed.
    }
  }

  private synchronized void delete(Reference<?> collected) {
    NativeReference reference = (NativeReference) collected;
    if (detach(reference)) {
      reference.delete();
    }
  }
}
