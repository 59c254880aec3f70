package org.tensorflow;

import dev.tailrace.internal.NativeLibrary;
import java.nio.ByteBuffer;

/** This package's JNI functions. They trust their arguments: callers check and hold handles. */
final class Native {
  static {
    NativeLibrary.load();
  }

  private Native() {}

  // Tensors: tensor.cc

  static native long newTensor(int dtype, long[] shape, long bytes);

  static native long newScalar(int dtype, long bits);

  static native long newStringTensor(long[] shape, byte[][] elements);

  static native long borrowTensor(int dtype, long[] shape, ByteBuffer direct, int bytes);

  static native void deleteTensor(long tensor);

  /** The rank is in the high half. */
  static native long tensorRankAndType(long tensor);

  static native long tensorDim(long tensor, int index);

  static native long scalarBits(long tensor, int bytes);

  static native void copyRow(long tensor, long offset, Object row, long bytes, boolean intoTensor);

  static native ByteBuffer tensorMemory(long tensor, int bytes);

  static native byte[] tensorString(long tensor, int index);

  // Eager ops: eager.cc

  static native long newContext(byte[] config);

  static native void deleteContext(long context);

  static native long findOpType(long context, byte[] type);

  /** Returns the results, their size in bytes, and the op if it was kept or else zero. */
  static native long[] execute(
      long context, long type, long[] inputs, byte[][] attrs, byte[] device);

  static native long newEagerOp(long context, long type, byte[][] attrs);

  static native void deleteEagerOp(long op);

  static native int eagerListLength(long op, byte[] name, boolean isInput);

  static native void deleteResult(long result);

  static native int resultType(long result);

  static native long[] resultShape(long result);

  static native long resolve(long result);

  // Graphs: graph.cc

  static native byte[] version();

  static native byte[] allOps();

  static native byte[] loadLibrary(byte[] path);

  static native long newGraph();

  static native void deleteGraph(long graph);

  static native long findOperation(long graph, byte[] name);

  /** Returns the operation, or zero, and the next position. */
  static native long[] nextOperation(long graph, long position);

  static native void importGraphDef(long graph, byte[] graphDef, byte[] prefix);

  static native byte[] toGraphDef(long graph);

  static native long addOperation(
      long graph,
      byte[] type,
      byte[] name,
      long[] inputs,
      long[] controls,
      byte[][] attrs,
      byte[] device);

  static native byte[] operationName(long operation);

  static native byte[] operationType(long operation);

  static native int numOutputs(long operation);

  static native int graphListLength(long operation, byte[] name, boolean isInput);

  static native int outputType(long operation, int index);

  static native long[] outputShape(long graph, long operation, int index);

  static native long newWhile(long graph, long[] inputs);

  static native long[] whileSubgraph(long loop, boolean isBody);

  static native long[] finishWhile(long loop, long[] condition, long[] body, byte[] name);

  static native void abortWhile(long loop);

  // Sessions: session.cc

  static native long newSession(long graph, byte[] config);

  /** Returns the MetaGraphDef. */
  static native byte[] loadSession(
      long graph,
      byte[] folder,
      byte[][] tags,
      byte[] config,
      byte[] runOptions,
      long[] sessionOut);

  static native void cancelSession(long session);

  static native void deleteSession(long session);

  /** A call lists the feeds, the fetches, the targets, the fed tensors and room for results. */
  static native byte[] run(
      long session,
      byte[] options,
      long[] call,
      int feeds,
      int fetches,
      int targets,
      boolean metadata);

  // Stack frames: debug.cc

  static native void addFrame(long stack, byte[] file, int line, byte[] function);
}
