package org.tensorflow;

import dev.tailrace.internal.Utf8;
import java.io.File;

/** A loaded SavedModel: its graph, and a session that holds its variables. */
public class SavedModelBundle implements AutoCloseable {
  /** The settings of a load. */
  public static final class Loader {
    private final String exportDir;
    private String[] tags = {};
    private byte[] config;
    private byte[] runOptions;

    private Loader(String exportDir) {
      this.exportDir = exportDir;
    }

    /** Loads the model. */
    public SavedModelBundle load() {
      byte[] folder = Utf8.encode(exportDir);
      byte[][] names = Utf8.encodeAll(tags);
      // Programs look for these words in the message.
      if (!new File(exportDir).exists()) {
        throw new TensorFlowException("Could not find SavedModel: there is no folder " + exportDir);
      }
      Graph graph = new Graph();
      long[] session = new long[1];
      try {
        byte[] metaGraphDef =
            graph.use(g -> Native.loadSession(g, folder, names, config, runOptions, session));
        return new SavedModelBundle(graph, new Session(graph, session[0]), metaGraphDef);
      } catch (RuntimeException | Error e) {
        Native.deleteSession(session[0]);
        graph.close();
        throw e;
      }
    }

    /** Takes a serialised RunOptions for the runs that restore the variables. */
    public Loader withRunOptions(byte[] options) {
      runOptions = options;
      return this;
    }

    /** Takes a serialised ConfigProto for the session. */
    public Loader withConfigProto(byte[] configProto) {
      config = configProto;
      return this;
    }

    /** Chooses the graph that has exactly these tags. */
    public Loader withTags(String... tags) {
      this.tags = tags == null ? new String[0] : tags;
      return this;
    }
  }

  private final Graph graph;
  private final Session session;
  private final byte[] metaGraphDef;

  private SavedModelBundle(Graph graph, Session session, byte[] metaGraphDef) {
    this.graph = graph;
    this.session = session;
    this.metaGraphDef = metaGraphDef;
  }

  /** Loads the graph that has exactly these tags, usually {@code "serve"}, from a folder. */
  public static SavedModelBundle load(String exportDir, String... tags) {
    return loader(exportDir).withTags(tags).load();
  }

  /** Starts a load that needs more settings. */
  public static Loader loader(String exportDir) {
    return new Loader(exportDir);
  }

  /** The serialised MetaGraphDef, which holds the signatures. */
  public byte[] metaGraphDef() {
    return metaGraphDef;
  }

  /** The model's graph. */
  public Graph graph() {
    return graph;
  }

  /** The session that runs it. */
  public Session session() {
    return session;
  }

  /** Closes the session and the graph. It may be called again. */
  @Override
  public void close() {
    session.close();
    graph.close();
  }
}
