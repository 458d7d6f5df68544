#include "core/base/host/parallel_for.h"

#if __has_include(<pthread.h>)
#include <pthread.h>
#endif

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cudafilters {
namespace {

struct Job {
  const std::function<void(std::int64_t)>& task;
  std::int64_t count;
  int vacancies;  // Helpers that may still join.
  int helpers = 0;
  std::atomic<std::int64_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure{};

  void Work() {
    try {
      for (std::int64_t index = next++; index < count; index = next++) {
        task(index);
      }
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) {
        failure = std::current_exception();
      }
    }
  }
};

// The caller works on its own job and waits only for helpers that have joined it, so concurrent and nested calls
// finish even when no worker is free.
class ThreadPool {
 public:
  void Run(Job& job) {
    std::unique_lock lock(mutex_);
    for (; workers_ < job.vacancies; ++workers_) {
      std::thread([this] { Serve(); }).detach();
    }
    open_.push_back(&job);
    lock.unlock();
    posted_.notify_all();
    job.Work();
    lock.lock();
    Close(job);
    left_.wait(lock, [&] { return job.helpers == 0; });
  }

 private:
  void Close(Job& job) { open_.erase(std::remove(open_.begin(), open_.end(), &job), open_.end()); }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      posted_.wait(lock, [&] { return !open_.empty(); });
      Job& job = *open_.front();
      ++job.helpers;
      if (--job.vacancies == 0) {
        Close(job);
      }
      lock.unlock();
      job.Work();
      lock.lock();
      Close(job);
      if (--job.helpers == 0) {
        left_.notify_all();
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Job*> open_;
  int workers_ = 0;
};

// Never destroyed: its workers sleep until the process ends.
std::atomic<ThreadPool*> poolOfProcess{nullptr};

// A forked child has none of the workers, and one of them may have held the lock, so it starts a pool of its own.
#if __has_include(<pthread.h>)
[[maybe_unused]] const int kForgetsPoolInChild = pthread_atfork(nullptr, nullptr, [] { poolOfProcess = nullptr; });
#endif

ThreadPool& SharedPool() {
  ThreadPool* pool = poolOfProcess;
  if (pool == nullptr) {
    auto fresh = std::make_unique<ThreadPool>();
    pool = poolOfProcess.compare_exchange_strong(pool, fresh.get()) ? fresh.release() : pool;
  }
  return *pool;
}

}  // namespace

void ParallelFor(const Host& host, std::int64_t count, const std::function<void(std::int64_t)>& task) {
  Job job{task, count, static_cast<int>(std::min<std::int64_t>(host.threads, count)) - 1};
  if (job.vacancies > 0) {
    SharedPool().Run(job);
  } else {
    job.Work();
  }
  if (job.failure) {
    std::rethrow_exception(job.failure);
  }
}

}  // namespace cudafilters
