package org.tensorflow;

import dev.tailrace.internal.Utf8;
import java.util.ArrayList;
import java.util.List;

/** Describes an operation, and adds it to a {@link Graph}. */
public final class GraphOperationBuilder implements OperationBuilder {
  private final Graph graph;
  private final byte[] type;
  private final byte[] name;
  private final OpDescription description = new OpDescription();
  private final List<Long> controls = new ArrayList<>();
  private byte[] device;

  GraphOperationBuilder(Graph graph, String type, String name) {
    graph.handle.checkOpen();
    this.graph = graph;
    this.type = Utf8.encode(type);
    this.name = Utf8.encode(name);
  }

  @Override
  public synchronized GraphOperation build() {
    checkUsable();
    description.markBuilt();
    long[] inputs = description.inputs();
    long[] after = controls.stream().mapToLong(Long::longValue).toArray();
    byte[][] attrs = description.attrs();
    return new GraphOperation(
        graph, graph.use(g -> Native.addOperation(g, type, name, inputs, after, attrs, device)));
  }

  @Override
  public GraphOperationBuilder addInput(Output<?> input) {
    return add(OpDescription.NOT_A_LIST, input);
  }

  @Override
  public GraphOperationBuilder addInputList(Output<?>[] inputs) {
    return add(inputs.length, inputs);
  }

  @Override
  public synchronized GraphOperationBuilder addControlInput(Operation control) {
    checkUsable();
    controls.add(graph.own(control).getUnsafeNativeHandle());
    return this;
  }

  @Override
  public synchronized GraphOperationBuilder setDevice(String device) {
    checkUsable();
    this.device = Utf8.encode(device);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, String value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, String[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, byte[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, long value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, long[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, float value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, float[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, boolean value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, boolean[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, DataType value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, DataType[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Tensor<?> value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Tensor<?>[] value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Shape value) {
    return set(name, AttrValues.of(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Shape[] value) {
    return set(name, AttrValues.of(value));
  }

  private synchronized GraphOperationBuilder add(int count, Output<?>... inputs) {
    checkUsable();
    long[] words = graph.encode(inputs);
    description.addWord(count);
    for (long word : words) {
      description.addWord(word);
    }
    return this;
  }

  private synchronized GraphOperationBuilder set(String name, byte[] value) {
    checkUsable();
    description.setAttr(name, value);
    return this;
  }

  private void checkUsable() {
    graph.handle.checkOpen();
    description.checkNotBuilt();
  }
}
