#include <map>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Support/scenes.h"
#include "Testing/Support/shell.h"
#include "core/base/stopwatch.h"
#include "core/memory/device_memory.h"
#include "core/registration/registration.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/transform_file.h"

namespace cudafilters::rigid_benchmark {
namespace {

constexpr double kMostError = 0.4;

struct Heads {
  io::Image t1 = io::ReadImage({DataPath("head/t1.nii.gz")});
  io::Image flair = io::ReadImage({DataPath("head/flair.nii.gz")});
  Geometry aligned = flair.geometry;
  Random random{1};

  // Moves FLAIR by its header, and returns the true transform.
  Affine Turn(double degrees) {
    Affine motion = random.Pose(degrees, 0, aligned.Centre());
    for (double& offset : motion.offset.entries) {
      offset += random.Uniform(-25, 25);
    }
    flair.geometry = Moved(aligned, motion);
    return motion;
  }
};

std::optional<CommandRun> RunOurs(const std::string& fixed, const std::string& moving, Backend backend, int threads) {
  const TemporaryFolder folder;
  const Outcome outcome = Execute({Concat("CUDAFILTERS_THREADS=", threads), CommandPath(), "register", fixed, moving,
                                   "-o", folder / "", "--backend", NameOf(backend)});
  if (outcome.status != 0) {
    throw Error(outcome.err);
  }
  return CommandRun{outcome.seconds, io::ReadLinearTransform(folder / "transform.h5", 3, "Our transform")};
}

template <class Run>
std::optional<CommandRun> MedianRun(const Run& run) {
  std::vector<double> times;
  std::optional<CommandRun> last;
  while (times.size() < 5 && (last = run())) {
    times.push_back(last->seconds);
  }
  return last ? std::optional(CommandRun{Median(times), last->transform}) : std::nullopt;
}

void BenchmarkRigid(Table& table) {
  const bool onGpu = ResolveBackend(Backend::Auto) == Backend::Cuda;
  Heads heads;
  io::Image warped(heads.t1.geometry, heads.flair.type());
  std::vector<Affine> answers;
  std::map<std::string, std::vector<double>> phases;
  const auto floor = onGpu ? std::optional(UploadFloor(heads.t1.view(), heads.flair.view())) : std::nullopt;
  ReleaseDeviceMemory();
  for (const int degrees : {10, 45, 90, 170}) {
    const Affine truth = heads.Turn(degrees);
    RegistrationResult result;
    std::vector<double> times;
    for (int run = 0; run < (onGpu ? 15 : 3); ++run) {
      Stopwatch stopwatch;
      result = Register({heads.t1.view(), heads.flair.view()}, {}, warped.mutableView());
      times.push_back(1000 * stopwatch.Lap());
      for (const auto& [phase, seconds] : result.seconds) {
        phases[phase].push_back(1000 * seconds);
      }
    }
    const std::string name = Concat("Rigid head from ", degrees, " degrees, with the warped image");
    if (onGpu) {
      table.Faster(name, Median(times), "ms", {"FireANTs", 1200, false}, 20, floor);
    } else {
      table.Note(name, Median(times), "ms");
    }
    table.AtMost("  error", MeanDistance(heads.t1.view(), result.transform, truth), "mm", kMostError);
    answers.push_back(Inverse(truth) * result.transform);
  }
  double spread = 0;
  for (const Affine& a : answers) {
    for (const Affine& b : answers) {
      spread = std::max(spread, MeanDistance(heads.t1.view(), a, b));
    }
  }
  table.AtMost("Largest distance between those answers", spread, "mm", 0.1);
  if (onGpu) {
    table.AtMost("Peak device memory", static_cast<double>(QueryDeviceMemory().peakBytes) / 1e9, "GB", 0.5);
  }
  for (const auto& [phase, times] : phases) {
    table.Note("  phase " + phase, Median(times), "ms");
  }
}

void BenchmarkCommand(Table& table) {
  Heads heads;
  const Affine truth = heads.Turn(10);
  const TemporaryFolder folder;
  const std::string fixed = heads.t1.name;
  const std::string moving = folder / "flair.nii.gz";
  io::WriteImage(heads.flair, moving);

  const auto compare = [&](Backend backend, int threads, Peer peer, const auto& runPeer) {
    const CommandRun ours = MedianRun([&] { return RunOurs(fixed, moving, backend, threads); }).value();
    const std::optional<CommandRun> theirs = MedianRun([&] { return runPeer(fixed, moving, threads); });
    peer = theirs ? Peer{peer.name, theirs->seconds, true} : peer;
    table.Faster(Concat("Command from 10 degrees, ", backend, ", ", threads, " threads"), ours.seconds, "s", peer, 3,
                 CommandFloor(backend));
    table.AtMost("  error", MeanDistance(heads.t1.view(), ours.transform, truth), "mm", kMostError);
    if (theirs) {
      table.Note("  error of " + peer.name, MeanDistance(heads.t1.view(), theirs->transform, truth), "mm");
    }
  };
  if (ResolveBackend(Backend::Auto) == Backend::Cuda) {
    compare(Backend::Cuda, ResolveThreads(0), {"ANTs", 4.4, false}, RunAnts);
  }
  compare(Backend::Host, 2, {"elastix", 8.7, false}, RunElastix);
}

const BenchmarkGroup rigid("rigid", BenchmarkRigid);
const BenchmarkGroup command("command", BenchmarkCommand);

}  // namespace
}  // namespace cudafilters::rigid_benchmark
