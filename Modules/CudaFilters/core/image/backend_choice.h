#pragma once

#include <optional>

#include "core/base/context.h"
#include "core/image/image_view.h"

// Under `Auto`, a job that can say what it costs runs on whichever back end should finish it first. The estimates come
// from a fixed model, never from a clock, so the same calls in the same order get the same choices.

namespace cudafilters {

/// Voxels times components. It is safe on a view that has not been validated.
template <class Data>
double ValuesIn(const BasicImageView<Data>& view) {
  const Index3& size = view.geometry.size;
  return static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]) *
         view.pixels.components;
}

/// The figures that jobs give are fitted to the benchmark group "backends" on an H200 and its 16 host cores.
struct JobCost {
  /// Counts memory that the job reads or writes.
  JobCost& With(Location location, double bytes) {
    onDevice |= location == Location::Device;
    busBytes += bytes;
    return *this;
  }
  template <class Data>
  JobCost& With(const BasicImageView<Data>& view) {
    return With(view.location, ValuesIn(view) * static_cast<double>(SizeOf(view.pixels.type)));
  }
  template <class View>
  JobCost& With(const std::optional<View>& view) {
    return view ? With(*view) : *this;
  }

  double HostSeconds(int threads) const;
  /// In a process that has started CUDA.
  double CudaSeconds(int threads) const;

  double work = 0;        ///< Seconds on one host thread.
  double latency = 1e-4;  ///< Seconds on CUDA, however small the job.
  double busBytes = 0;
  bool onDevice = false;  ///< Whether the host back end cannot reach some of the memory.
  /// If the job needs a library of the toolkit: loads it, and returns a clause on why it cannot be used, or nothing.
  std::string (*cudaLack)() = nullptr;
};

/// Weighs CUDA's start against a sequence of jobs. It keeps them on the host until they have lost as much time there as
/// the start costs, so a program of one job or of thousands never pays much more than twice the least that it could.
class StartUpLedger {
 public:
  static constexpr double kStartSeconds = 0.2;

  bool PrefersHost(double hostSeconds, double cudaSeconds, bool cudaHasStarted);

 private:
  double lost_ = 0;
};

/// `context` with its back end settled. One that was asked for by name stays.
Context Settle(Context context, const JobCost& cost);

/// Learns where the jobs go that this thread settles during its life.
class BackendWatch {
 public:
  BackendWatch();
  ~BackendWatch();
  BackendWatch(const BackendWatch&) = delete;
  BackendWatch& operator=(const BackendWatch&) = delete;

  /// `Cuda` if any went there, and nothing if there was none.
  std::optional<Backend> used() const { return used_; }

  static void Note(Backend backend);

 private:
  BackendWatch* outer_;
  std::optional<Backend> used_;
};

}  // namespace cudafilters
