package org.tensorflow;

/**
 * Describes one operation. Add the inputs in the order of the op's definition. Attributes that the
 * inputs imply, or that have a default, need not be set. A builder is for one thread and one use.
 */
public interface OperationBuilder {
  /** Adds the operation to its graph, or runs it in its eager session. */
  Operation build();

  /** Adds the next input. */
  OperationBuilder addInput(Output<?> input);

  /** Adds the next input, which the op's definition says is a list. */
  OperationBuilder addInputList(Output<?>[] inputs);

  /** Makes the operation wait for another. Only graphs have control inputs. */
  OperationBuilder addControlInput(Operation control);

  /** Records a device. Everything runs on the CPU. */
  OperationBuilder setDevice(String device);

  /** Sets a string attribute, encoded in UTF-8. */
  OperationBuilder setAttr(String name, String value);

  /** Sets a list of strings. */
  OperationBuilder setAttr(String name, String[] value);

  /** Sets a string attribute to these bytes. */
  OperationBuilder setAttr(String name, byte[] value);

  /** Sets an integer attribute. */
  OperationBuilder setAttr(String name, long value);

  /** Sets a list of integers. */
  OperationBuilder setAttr(String name, long[] value);

  /** Sets a float attribute. */
  OperationBuilder setAttr(String name, float value);

  /** Sets a list of floats. */
  OperationBuilder setAttr(String name, float[] value);

  /** Sets a boolean attribute. */
  OperationBuilder setAttr(String name, boolean value);

  /** Sets a list of booleans. */
  OperationBuilder setAttr(String name, boolean[] value);

  /** Sets a type attribute. */
  OperationBuilder setAttr(String name, DataType value);

  /** Sets a list of types. */
  OperationBuilder setAttr(String name, DataType[] value);

  /** Sets a tensor attribute to a copy of the value. */
  OperationBuilder setAttr(String name, Tensor<?> value);

  /** Sets a list of tensors to copies of the values. */
  OperationBuilder setAttr(String name, Tensor<?>[] value);

  /** Sets a shape attribute. */
  OperationBuilder setAttr(String name, Shape value);

  /** Sets a list of shapes. */
  OperationBuilder setAttr(String name, Shape[] value);
}
