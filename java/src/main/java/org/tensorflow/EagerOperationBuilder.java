package org.tensorflow;

import dev.tailrace.internal.Utf8;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Describes an op, and runs it in an {@link EagerSession} with one native call. */
final class EagerOperationBuilder implements OperationBuilder {
  /** The native name of each op that has been used. */
  private static final Map<String, Long> NATIVE_TYPES = new ConcurrentHashMap<>();

  private final EagerSession session;
  private final String type;
  private final String name;
  private final long nativeType;
  private final OpDescription description = new OpDescription();
  /** Held so that their results are not freed before the op has run. */
  private final List<EagerOperation> sources = new ArrayList<>(2);

  private byte[] device;

  EagerOperationBuilder(EagerSession session, String type, String name) {
    session.handle.checkOpen();
    this.session = session;
    this.type = type;
    this.name = name;
    this.nativeType = nativeType(session, type);
  }

  @Override
  public synchronized EagerOperation build() {
    description.checkNotBuilt();
    long context = session.handle.acquire();
    int held = 0;
    try {
      for (; held < sources.size(); held++) {
        if (sources.get(held).session != session) {
          sources.get(held).session.handle.acquire();
        }
      }
      byte[][] attrs = description.attrs();
      long[] reply = Native.execute(context, nativeType, description.inputs(), attrs, device);
      description.markBuilt();
      return adopt(reply, attrs);
    } finally {
      while (held-- > 0) {
        if (sources.get(held).session != session) {
          sources.get(held).session.handle.release();
        }
      }
      session.handle.release();
      Reference.reachabilityFence(sources);
    }
  }

  @Override
  public synchronized EagerOperationBuilder addInput(Output<?> input) {
    checkUsable();
    long result = resultOf(input);
    description.addWord(OpDescription.NOT_A_LIST);
    description.addWord(result);
    return this;
  }

  @Override
  public synchronized EagerOperationBuilder addInputList(Output<?>[] inputs) {
    checkUsable();
    long[] results = Arrays.stream(inputs).mapToLong(this::resultOf).toArray();
    description.addWord(results.length);
    for (long result : results) {
      description.addWord(result);
    }
    return this;
  }

  @Override
  public OperationBuilder addControlInput(Operation control) {
    throw new UnsupportedOperationException("eager ops run in order and have no control inputs");
  }

  @Override
  public synchronized EagerOperationBuilder setDevice(String device) {
    checkUsable();
    this.device = Utf8.encode(device);
    return this;
  }

  @Override
  public EagerOperationBuilder setAttr(String name, String value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, String[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, byte[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, long value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, long[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, float value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, float[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, boolean value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, boolean[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, DataType value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, DataType[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, Tensor<?> value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, Tensor<?>[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, Shape value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public EagerOperationBuilder setAttr(String name, Shape[] value) {
    return set(name, AttrValues.of(value));
  }

  static long nativeType(EagerSession session, String type) {
    Long known = NATIVE_TYPES.get(type);
    if (known != null) {
      return known;
    }
    long context = session.handle.acquire();
    try {
      return NATIVE_TYPES.computeIfAbsent(type, t -> Native.findOpType(context, Utf8.encode(t)));
    } finally {
      session.handle.release();
    }
  }

  private EagerOperation adopt(long[] reply, byte[][] attrs) {
    long[] results = Arrays.copyOf(reply, reply.length - 2);
    long bytes = reply[reply.length - 2];
    long op = reply[reply.length - 1];
    try {
      return new EagerOperation(session, op, results, type, name, attrs, bytes);
    } catch (IllegalStateException closedMeanwhile) {
      EagerOperation.delete(op, results);
      throw closedMeanwhile;
    }
  }

  private long resultOf(Output<?> input) {
    if (!(input.op() instanceof EagerOperation)) {
      throw new IllegalArgumentException("an eager op cannot take an output of a Graph");
    }
    sources.add((EagerOperation) input.op());
    return input.getUnsafeNativeHandle();
  }

  private synchronized EagerOperationBuilder set(String name, byte[] value) {
    checkUsable();
    description.setAttr(name, value);
    return this;
  }

  private void checkUsable() {
    session.handle.checkOpen();
    description.checkNotBuilt();
  }
}
