package dev.tailrace.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Names and paths, as native code takes and gives them. */
public final class Utf8 {
  private Utf8() {}

  /** Refuses text that C would cut short. */
  public static byte[] encode(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          "\"" + text.replace("\0", "\\0") + "\" contains a zero character");
    }
    return text.getBytes(UTF_8);
  }

  public static byte[][] encodeAll(String[] texts) {
    byte[][] encoded = new byte[texts.length][];
    for (int i = 0; i < encoded.length; i++) {
      encoded[i] = encode(texts[i]);
    }
    return encoded;
  }

  public static String decode(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
