import java.awt.image.Raster;
import java.io.File;
import java.io.IOException;
import javax.imageio.ImageIO;
import org.tensorflow.EagerSession;
import org.tensorflow.Output;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Tensor;
import org.tensorflow.Tensors;

/**
 * Reads a handwritten digit with a Keras 3 export. It uses only org.tensorflow, so it compiles
 * against either jar.
 *
 * <pre>java -cp build/java/tailrace.jar examples/java/Digits.java examples/digits</pre>
 */
public final class Digits {
  private Digits() {}

  public static void main(String[] args) throws IOException {
    Raster picture = ImageIO.read(new File(args[0], "digit.png")).getRaster();
    float[][][][] pixels = new float[1][8][8][1];
    for (int y = 0; y < 8; y++) {
      for (int x = 0; x < 8; x++) {
        pixels[0][y][x][0] = picture.getSample(x, y, 0);
      }
    }

    try (SavedModelBundle model = SavedModelBundle.load(args[0] + "/model", "serve");
        Tensor<Float> image = Tensors.create(pixels);
        Tensor<?> scores =
            model
                .session()
                .runner()
                .feed("serving_default_image", image)
                .fetch("StatefulPartitionedCall:0")
                .run()
                .get(0);
        Tensor<Integer> axis = Tensors.create(1);
        EagerSession eager = EagerSession.create()) {
      Output<Long> best =
          eager
              .opBuilder("ArgMax", "best")
              .addInput(constant(eager, scores))
              .addInput(constant(eager, axis))
              .build()
              .output(0);
      System.out.println("The digit is " + best.tensor().copyTo(new long[1])[0]);
    }
  }

  private static Output<?> constant(EagerSession eager, Tensor<?> value) {
    return eager
        .opBuilder("Const", "constant")
        .setAttr("dtype", value.dataType())
        .setAttr("value", value)
        .build()
        .output(0);
  }
}
