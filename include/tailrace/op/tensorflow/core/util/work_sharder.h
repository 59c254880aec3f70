// Parallel loops. They use Tailrace's threads; TensorFlow's C API offers none, so there they are
// plain loops.
#pragma once

#include "tailrace/op/attr_reader.h"

namespace tensorflow {
namespace thread {

class ThreadPool {
 public:
  int NumThreads() const { return tailrace_op::IsInTailrace() ? TR_OpThreadCount() : 1; }

  // Calls work(begin, end) on ranges that cover [0, total).
  template <class Work>
  void ParallelFor(int64_t total, int64_t cycles_per_unit, Work&& work) const {
    if (total <= 0) return;
    if (NumThreads() == 1) return static_cast<void>(work(int64_t{0}, total));
    struct Job {
      Work& work;
      std::atomic<bool> failed{false};
      Status failure{};
    } job{work};
    const auto run = [](void* erased, int64_t begin, int64_t end) {
      Job& job = *static_cast<Job*>(erased);
      try {
        job.work(begin, end);
      } catch (...) {
        if (!job.failed.exchange(true)) job.failure = tailrace_op::CurrentStatus();
      }
    };
    TR_OpParallelFor(total, cycles_per_unit, run, &job);
    if (job.failed) tailrace_op::Throw(job.failure);
  }
};

}  // namespace thread

class DeviceBase {
 public:
  struct CpuWorkerThreads {
    int num_threads;
    thread::ThreadPool* workers;
  };

  const CpuWorkerThreads* tensorflow_cpu_worker_threads() const {
    static thread::ThreadPool pool;
    thread_local CpuWorkerThreads threads;
    threads = {pool.NumThreads(), &pool};
    return &threads;
  }
};

template <class Work>
void Shard(int max_parallelism, thread::ThreadPool* workers, int64_t total, int64_t cycles_per_unit,
           Work&& work) {
  workers->ParallelFor(total, max_parallelism > 1 ? cycles_per_unit : 0, work);
}

}  // namespace tensorflow
