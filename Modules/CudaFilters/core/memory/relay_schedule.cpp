#include "core/memory/relay_schedule.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/base/host/parallel_for.h"

namespace cudafilters {
namespace {

// A leg in pieces, which are taken in order. They end where the host's huge pages do, so that no two threads wait for
// the system to clear the same one.
class Pieces {
 public:
  Pieces(const Relay::Leg& leg, const void* onHost, int threads) : leg_(leg) {
    constexpr std::size_t kLongest = 8 << 20;
    constexpr std::size_t kBusAlignment = 512;
    constexpr std::size_t kPiecesPerThread = 8;
    std::size_t length = 1 << 20;
    while (length < kLongest && kPiecesPerThread * length * threads <= leg.bytes) {
      length *= 2;
    }
    const std::size_t skew = reinterpret_cast<std::uintptr_t>(onHost) % length / kBusAlignment * kBusAlignment;
    for (std::size_t end = length - skew; cuts_.back() < leg.bytes; end += length) {
      cuts_.push_back(std::min(end, leg.bytes));
    }
    arrived_.resize(Count());
  }

  std::size_t Count() const { return cuts_.size() - 1; }
  bool AllTaken() const { return next_ == Count(); }
  bool HasNextWithin(std::size_t bytes) const { return !AllTaken() && cuts_[next_ + 1] <= bytes; }
  std::size_t Take() { return next_++; }
  Relay::Leg operator[](std::size_t piece) const {
    return {static_cast<char*>(leg_.to) + cuts_[piece], static_cast<const char*>(leg_.from) + cuts_[piece],
            cuts_[piece + 1] - cuts_[piece]};
  }

  void NoteArrival(std::size_t piece) {
    arrived_[piece] = true;
    for (; unbroken_ < Count() && arrived_[unbroken_]; ++unbroken_) {
    }
  }
  // From the start, without a gap.
  std::size_t BytesArrived() const { return cuts_[unbroken_]; }

 private:
  Relay::Leg leg_;
  std::vector<std::size_t> cuts_{0};
  std::vector<bool> arrived_;
  std::size_t next_ = 0;
  std::size_t unbroken_ = 0;
};

// Each thread does whatever can be done next, so the calling one finishes alone if no other joins it.
class Schedule {
 public:
  Schedule(const Relay& relay, const CopyPiece& copy, int threads)
      : relay_(relay),
        copy_(copy),
        threads_(threads),
        up_(relay.upload, relay.upload.from, threads),
        down_(relay.download, relay.download.to, threads) {}

  void Run() {
    const auto workers = std::min<std::int64_t>(threads_, static_cast<std::int64_t>(up_.Count() + down_.Count()));
    ParallelFor(Host{threads_}, std::max<std::int64_t>(workers, 1), [&](std::int64_t /*worker*/) {
      try {
        Work();
      } catch (...) {
        const std::lock_guard lock(mutex_);
        failed_ = true;
        changed_.notify_all();
        throw;
      }
    });
  }

 private:
  void Work() {
    const bool isCaller = std::this_thread::get_id() == caller_;
    std::unique_lock lock(mutex_);
    while (!failed_ && !(StepsAreDone() && up_.AllTaken() && down_.AllTaken())) {
      if (isCaller && !StepsAreDone() && relay_.steps[step_].reads <= up_.BytesArrived()) {
        lock.unlock();
        relay_.work(step_);
        lock.lock();
        ++step_;
        changed_.notify_all();
      } else if (down_.HasNextWithin(BytesFinal()) && (up_.AllTaken() || 2 * uploading_ >= threads_)) {
        Copy(Direction::Down, down_, lock);  // Half of the threads stay with the upload, which all else waits for.
      } else if (!up_.AllTaken()) {
        Copy(Direction::Up, up_, lock);
      } else {
        changed_.wait(lock);
      }
    }
  }

  void Copy(Direction direction, Pieces& pieces, std::unique_lock<std::mutex>& lock) {
    const std::size_t piece = pieces.Take();
    const int uploads = direction == Direction::Up ? 1 : 0;
    uploading_ += uploads;
    lock.unlock();
    copy_(direction, pieces[piece]);
    lock.lock();
    uploading_ -= uploads;
    pieces.NoteArrival(piece);
    changed_.notify_all();
  }

  bool StepsAreDone() const { return step_ == relay_.steps.size(); }
  std::size_t BytesFinal() const {
    return StepsAreDone() ? relay_.download.bytes : step_ == 0 ? 0 : relay_.steps[step_ - 1].completes;
  }

  const Relay& relay_;
  const CopyPiece& copy_;
  const int threads_;
  const std::thread::id caller_ = std::this_thread::get_id();

  std::mutex mutex_;  // For the members below.
  std::condition_variable changed_;
  Pieces up_;
  Pieces down_;
  std::size_t step_ = 0;
  int uploading_ = 0;
  bool failed_ = false;
};

}  // namespace

void ScheduleRelay(const Host& host, const Relay& relay, const CopyPiece& copy) {
  Schedule(relay, copy, host.threads).Run();
}

}  // namespace cudafilters
