package org.tensorflow;

import dev.tailrace.internal.Handle;
import dev.tailrace.internal.Utf8;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongFunction;

/** An op that has run. Its results are freed when it is collected, or its session is closed. */
class EagerOperation extends AbstractOperation {
  final EagerSession session;
  private final String type;
  private final String name;
  /** Enough to describe the op again when the native one was not kept. */
  private final byte[][] attrs;

  private final Results results;
  private Tensor<?>[] tensors;

  private static final class Results extends EagerSession.NativeReference {
    final long op;
    final long[] handles;
    /** The tensors' handles: the tensors themselves would keep the operation reachable. */
    volatile Handle[] resolved;

    Results(EagerSession session, EagerOperation operation, long op, long[] handles, long bytes) {
      super(session.collector, operation, bytes);
      this.op = op;
      this.handles = handles;
    }

    @Override
    void delete() {
      EagerOperation.delete(op, handles);
      if (resolved != null) {
        for (Handle tensor : resolved) {
          if (tensor != null) {
            tensor.close();
          }
        }
      }
    }
  }

  /** Takes over the handles, unless it throws because the session is closed. */
  EagerOperation(EagerSession session, long opHandle, long[] outputHandles, String type, String name) {
    this(session, opHandle, outputHandles, type, name, null, 0);
  }

  EagerOperation(
      EagerSession session,
      long opHandle,
      long[] outputHandles,
      String type,
      String name,
      byte[][] attrs,
      long bytes) {
    session.handle.checkOpen();
    this.session = session;
    this.type = type;
    this.name = name;
    this.attrs = attrs == null ? null : withoutTensors(attrs);
    results = new Results(session, this, opHandle, outputHandles, bytes);
    session.collector.attach(results);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String type() {
    return type;
  }

  @Override
  public int numOutputs() {
    return results.handles.length;
  }

  @Override
  public int outputListLength(String name) {
    return listLength(name, false);
  }

  @Override
  public int inputListLength(String name) {
    return listLength(name, true);
  }

  @Override
  public long getUnsafeNativeHandle(int outputIndex) {
    return results.handles[Objects.checkIndex(outputIndex, numOutputs())];
  }

  @Override
  public long[] shape(int outputIndex) {
    return use(outputIndex, Native::resultShape);
  }

  @Override
  public DataType dtype(int outputIndex) {
    return use(outputIndex, result -> DataType.fromC(Native.resultType(result)));
  }

  @Override
  public synchronized Tensor<?> tensor(int outputIndex) {
    return use(outputIndex, result -> resolve(outputIndex, result));
  }

  static void delete(long op, long[] results) {
    if (op != 0) {
      Native.deleteEagerOp(op);
    }
    for (long result : results) {
      Native.deleteResult(result);
    }
  }

  private Tensor<?> resolve(int index, long result) {
    if (tensors == null) {
      tensors = new Tensor<?>[numOutputs()];
      results.resolved = new Handle[numOutputs()];
    }
    if (tensors[index] == null || tensors[index].handle.isClosed()) {
      tensors[index] = Tensor.fromHandle(Native.resolve(result), this);
      results.resolved[index] = tensors[index].handle;
    }
    return tensors[index];
  }

  private <R> R use(int outputIndex, LongFunction<R> read) {
    long result = getUnsafeNativeHandle(outputIndex);
    session.handle.acquire();
    try {
      return read.apply(result);
    } finally {
      session.handle.release();
      Reference.reachabilityFence(this);
    }
  }

  private synchronized int listLength(String argument, boolean isInput) {
    long context = session.handle.acquire();
    long op = results.op;
    try {
      if (op == 0) {
        op = Native.newEagerOp(context, EagerOperationBuilder.nativeType(session, type), attrs);
      }
      return Native.eagerListLength(op, Utf8.encode(argument), isInput);
    } finally {
      if (op != results.op) {
        Native.deleteEagerOp(op);
      }
      session.handle.release();
      Reference.reachabilityFence(this);
    }
  }

  /** They may be big, and no list's length depends on one. */
  private static byte[][] withoutTensors(byte[][] attrs) {
    List<byte[]> kept = new ArrayList<>(attrs.length);
    for (int i = 0; i < attrs.length; i += 2) {
      if (!AttrValues.isTensor(attrs[i + 1])) {
        kept.add(attrs[i]);
        kept.add(attrs[i + 1]);
      }
    }
    return kept.toArray(new byte[0][]);
  }
}
