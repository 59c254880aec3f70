package bench;

import java.util.HashMap;
import java.util.Map;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** Runs the benchmarks on two class paths, the original's and then ours, and prints the ratios. */
public final class Compare {
  private Compare() {}

  public static void main(String[] jars) throws RunnerException {
    String common = System.getProperty("java.class.path");
    Map<String, Double> original = measure(jars[0] + ":" + common);
    measure(jars[1] + ":" + common)
        .forEach(
            (name, ours) ->
                System.out.printf(
                    "%s: original %.0f ns, Tailrace %.0f ns, %.1f times faster%n",
                    name, original.get(name), ours, original.get(name) / ours));
  }

  private static Map<String, Double> measure(String classPath) throws RunnerException {
    // JMH gives its forks this class path.
    System.setProperty("java.class.path", classPath);
    Map<String, Double> times = new HashMap<>();
    for (RunResult run : new Runner(new OptionsBuilder().shouldFailOnError(true).build()).run()) {
      times.put(run.getParams().getBenchmark(), run.getPrimaryResult().getScore());
    }
    return times;
  }
}
