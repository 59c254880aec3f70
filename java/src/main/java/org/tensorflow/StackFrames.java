package org.tensorflow;

import dev.tailrace.internal.Utf8;
import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.stream.Collectors;

/** Tells numerics checks and dumps where the program is. Native code calls it. */
final class StackFrames {
  private static final StackWalker WALKER =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private StackFrames() {}

  static void report(long stack) {
    List<StackFrame> frames =
        WALKER.walk(all -> all.dropWhile(StackFrames::isOurs).collect(Collectors.toList()));
    for (int i = frames.size() - 1; i >= 0; i--) {
      StackFrame frame = frames.get(i);
      byte[] function = Utf8.encode(frame.getClassName() + "." + frame.getMethodName());
      Native.addFrame(stack, Utf8.encode(path(frame)), Math.max(frame.getLineNumber(), 0), function);
    }
  }

  /** A program may have classes of its own in our packages. */
  private static boolean isOurs(StackFrame frame) {
    Class<?> type = frame.getDeclaringClass();
    String name = type.getPackageName();
    return (name.equals("org.tensorflow") || name.equals("dev.tailrace"))
        && type.getProtectionDomain() == StackFrames.class.getProtectionDomain();
  }

  /** The file's path from the root of the sources. */
  private static String path(StackFrame frame) {
    String name = frame.getClassName().replace('.', '/');
    String file = frame.getFileName();
    return file == null ? name : name.substring(0, name.lastIndexOf('/') + 1) + file;
  }
}
