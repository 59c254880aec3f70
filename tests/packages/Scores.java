import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Tensor;

/** Prints an MNIST model's scores. usage: Scores MODEL IMAGES (raw float32) */
public final class Scores {
  private Scores() {}

  public static void main(String[] args) throws IOException {
    byte[] bytes = Files.readAllBytes(Path.of(args[1]));
    FloatBuffer pixels = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asFloatBuffer();
    int count = pixels.remaining() / (28 * 28);
    try (SavedModelBundle model = SavedModelBundle.load(args[0], "serve");
        Tensor<Float> images = Tensor.create(new long[] {count, 28, 28}, pixels);
        Tensor<?> scores =
            model
                .session()
                .runner()
                .feed("serving_default_input", images)
                .fetch("StatefulPartitionedCall")
                .run()
                .get(0)) {
      for (float[] row : scores.copyTo(new float[count][10])) {
        for (float score : row) {
          System.out.println(score);
        }
      }
    }
  }
}
