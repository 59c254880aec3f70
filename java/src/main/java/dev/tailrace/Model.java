package dev.tailrace;

import dev.tailrace.internal.Handle;
import dev.tailrace.internal.TensorAccess;
import dev.tailrace.internal.Utf8;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.Tensor;

/**
 * A model that is run by the keys of its signatures. Many threads may run one at once.
 *
 * <pre>{@code
 * try (Model model = Model.load(Path.of("digits"));
 *     Results results = model.run(Map.of("image", image))) {
 *   float[][] scores = results.get("digit").copyTo(new float[1][10]);
 * }
 * }</pre>
 */
public final class Model implements AutoCloseable {
  private final Handle handle;
  private final Map<String, Signature> signatures = new LinkedHashMap<>();

  private Model(long model) {
    handle = new Handle(model, "Model", Native::deleteModel);
    long address;
    for (int i = 0; (address = Native.signature(model, i)) != 0; i++) {
      Signature signature = new Signature(address);
      signatures.put(signature.key(), signature);
    }
  }

  /**
   * Loads a SavedModel, the highest of a folder of numbered versions, or a frozen graph.
   *
   * @param tags which graph to load; with none, the only graph or else the one tagged "serve"
   */
  public static Model load(Path path, String... tags) {
    return load(path, 0, tags);
  }

  /**
   * Loads a model, as {@link #load(Path, String...)} does.
   *
   * @param threads how many threads a run may use, the caller included; 0 for the default
   */
  public static Model load(Path path, int threads, String... tags) {
    return new Model(Native.loadModel(Utf8.encode(path.toString()), Utf8.encodeAll(tags), threads));
  }

  /**
   * Lets the ops of every loaded model, a {@code SavedModelBundle}'s too, touch any file. By
   * default they read only in the model's folder or under a path that the run was fed, and write
   * only under the latter. This overrides {@code TAILRACE_ALLOW_FILE_ACCESS}.
   */
  public static void setAllowFileAccess(boolean allow) {
    Native.setAllowFileAccess(allow);
  }

  /** The signatures, in the order of their keys. */
  public Map<String, Signature> signatures() {
    return Collections.unmodifiableMap(signatures);
  }

  /** Runs the only signature, or else {@code serving_default}. */
  public Results run(Map<String, ? extends Tensor<?>> inputs) {
    return run("", inputs);
  }

  /**
   * Runs a signature. The caller keeps the inputs and closes the results.
   *
   * @throws IllegalArgumentException for an unknown or missing input, or a wrong type or shape
   * @throws IllegalStateException if the model is closed
   */
  public Results run(String signatureKey, Map<String, ? extends Tensor<?>> inputs) {
    List<byte[]> keys = new ArrayList<>();
    List<Tensor<?>> tensors = new ArrayList<>();
    inputs.forEach(
        (key, tensor) -> {
          keys.add(Utf8.encode(key));
          tensors.add(tensor);
        });
    TensorAccess access = TensorAccess.get();
    long model = handle.acquire();
    try {
      Signature signature = find(model, signatureKey);
      long[] values = new long[tensors.size() + signature.outputs().size()];
      access.acquire(tensors, values, 0);
      try {
        Native.runModel(model, signature.address, keys.toArray(new byte[0][]), values);
      } finally {
        access.release(tensors);
      }
      Iterator<Tensor<?>> outputs = access.adopt(values, tensors.size()).iterator();
      Map<String, Tensor<?>> results = new LinkedHashMap<>();
      signature.outputs().keySet().forEach(key -> results.put(key, outputs.next()));
      return new Results(results);
    } finally {
      handle.release();
    }
  }

  /** Frees the model once the runs in progress have ended. It may be called again. */
  @Override
  public void close() {
    handle.close();
  }

  private Signature find(long model, String key) {
    Signature signature = signatures.get(key);
    if (signature != null) {
      return signature;
    }
    long address = Native.findSignature(model, Utf8.encode(key));
    for (Signature candidate : signatures.values()) {
      if (candidate.address == address) {
        return candidate;
      }
    }
    throw new AssertionError("the signature \"" + key + "\" was not listed");
  }
}
