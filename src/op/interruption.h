// Lets the host of a run, such as Python, stop it from the thread that runs it.
#pragma once

namespace tailrace {

// While one exists, loops and calls on its thread poll it. Scopes may nest.
class Interruption {
 public:
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  // Polls the calling thread's innermost scope, if there is one.
  static void PollCurrent();

 protected:
  Interruption();
  ~Interruption();

  // Throws to stop the run. It is called for every iteration, so it must be cheap.
  virtual void Poll() = 0;

 private:
  Interruption* outer_;
};

}  // namespace tailrace
