package dev.tailrace.internal;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;

/**
 * Loads the native library from the jar. Each JVM unpacks it into a new folder that only its user
 * can enter, and removes the folder as soon as the library is mapped.
 */
public final class NativeLibrary {
  private static boolean loaded;

  private NativeLibrary() {}

  public static synchronized void load() {
    if (loaded) {
      return;
    }
    try {
      String[] names;
      try (InputStream list = open("libraries.txt")) {
        names = Utf8.decode(list.readAllBytes()).strip().split("\n");
      }
      unpackAndLoad(names);
    } catch (IOException e) {
      throw failure("cannot unpack Tailrace's native library", e);
    }
    loaded = true;
  }

  /** The first library finds the others beside it. */
  private static void unpackAndLoad(String[] names) throws IOException {
    Path folder =
        Files.createTempDirectory(
            "tailrace-",
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    try {
      for (String name : names) {
        try (InputStream library = open(name)) {
          Files.copy(library, folder.resolve(name));
        }
      }
      System.load(folder.resolve(names[0]).toAbsolutePath().toString());
    } catch (UnsatisfiedLinkError e) {
      throw failure("cannot load Tailrace's native library", e);
    } finally {
      for (String name : names) {
        new File(folder.toFile(), name).delete();
      }
      folder.toFile().delete();
    }
  }

  private static InputStream open(String name) {
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT)
            + "-"
            + System.getProperty("os.arch").replace("amd64", "x86_64");
    InputStream stream =
        NativeLibrary.class.getResourceAsStream("/dev/tailrace/native/" + platform + "/" + name);
    if (stream == null) {
      throw new UnsatisfiedLinkError("this Tailrace jar has no " + name + " for " + platform);
    }
    return stream;
  }

  private static UnsatisfiedLinkError failure(String what, Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(
            String.format(
                "%s (java.io.tmpdir, now %s, must be writable and allow execution): %s",
                what, System.getProperty("java.io.tmpdir"), cause));
    error.initCause(cause);
    return error;
  }
}
