// Whose ops are limited, where a caller mixes its own with a model's.
#include <sys/stat.h>

#include "support/c_client.h"
#include "tailrace/c_api.h"

namespace {

using namespace client;

class FileAccess : public testing::Test {
 protected:
  // The model reads a file outside its folder, and has a second input to wait for.
  FileAccess() {
    mkdir(folder.c_str(), 0700);
    Write(secret, "text");
    Write(file, R"(meta_graphs { meta_info_def { tags: "serve" } graph_def {
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "text" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
             attr { key: "value" value { tensor { dtype: DT_STRING string_val: ")" +
                    secret + R"(" } } } }
      node { name: "path" op: "StringStrip" input: "text" }
      node { name: "read" op: "ReadFile" input: "path" input: "^x" } } })");
  }
  ~FileAccess() override {
    TR_SetAllowFileAccess(false);
    for (const std::string& path : {secret, file, folder}) std::remove(path.c_str());
  }

  static void Write(const std::string& path, const std::string& text) {
    FILE* stream = std::fopen(path.c_str(), "w");
    std::fputs(text.c_str(), stream);
    std::fclose(stream);
  }

  testing::AssertionResult IsRefused(Session& session) {
    session.TryRun({Zero(graph)}, {graph.Find("read")});
    return session.status.Is(TF_PERMISSION_DENIED, {secret, "TR_SetAllowFileAccess"});
  }

  static Feed Zero(const Graph& of) { return {of.Find("x"), FloatTensor({}, {0})}; }

  const std::string folder = testing::TempDir() + "model" + std::to_string(getpid());
  const std::string file = folder + "/saved_model.pbtxt", secret = folder + "-secret";
  Graph graph;
};

TEST_F(FileAccess, IsLimitedInEverySessionOfALoadedGraphUntilItIsAllowed) {
  Session loaded(graph, folder.c_str(), nullptr), another(graph);
  EXPECT_TRUE(IsRefused(loaded));
  EXPECT_TRUE(IsRefused(another));
  TR_SetAllowFileAccess(true);
  EXPECT_TRUE(loaded.Fetch(graph.Find("read"), {Zero(graph)}));
}

TEST_F(FileAccess, IsNotLimitedForWhatTheCallerAddsOrImports) {
  Session loaded(graph, folder.c_str(), nullptr);
  EXPECT_TRUE(loaded.Fetch(graph.Add("ReadFile", {graph.Find("path")})));
  EXPECT_TRUE(IsRefused(loaded));

  Graph own;
  const Owned<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                                TF_DeleteImportGraphDefOptions);
  TF_GraphImportGraphDef(own, graph.Export().get(), options.get(), own.status);
  EXPECT_TRUE(Session(own).Fetch(own.Find("read"), {Zero(own)}));
}

TEST_F(FileAccess, IsNotGrantedByWhatAPartialRunComputed) {
  Session loaded(graph, folder.c_str(), nullptr);
  const TF_Output feed = graph.Find("x"), fetches[] = {graph.Find("path"), graph.Find("read")};
  TF_SessionPRunSetup(loaded, &feed, 1, fetches, 2, nullptr, 0, &loaded.partial_run, loaded.status);
  EXPECT_TRUE(loaded.Fetch(fetches[0]));
  EXPECT_TRUE(IsRefused(loaded));
  TF_DeletePRunHandle(loaded.partial_run);
}

}  // namespace
