#include <numeric>

#include "core/base/launch.h"
#include "core/deformable/delivery.h"
#include "core/deformable/inverse.h"
#include "core/deformable/quality.h"
#include "core/image/backend_choice.h"
#include "core/image/fill.h"
#include "core/image/grids.h"
#include "core/image/masked_image.h"
#include "core/linear/missing.h"
#include "core/resampling/volumes.h"
#include "core/template/group.h"
#include "core/template/state.h"
#include "core/template/template_kernels.h"

namespace cudafilters {
namespace {

using averaging::Pass;
using averaging::Standing;

constexpr int kMostSeeds = 3;

Context ValidatedContext(const std::vector<Member>& members, const TemplateSettings& settings, Context context) {
  constexpr int kMostRounds = 100;
  Validate(settings.registration);
  if (settings.rounds < 1 || settings.rounds > kMostRounds) {
    throw InputError(Concat("The number of rounds is ", settings.rounds, "; choose from 1 to ", kMostRounds, "."));
  }
  if (members.size() < 2) {
    throw InputError("A template is the average of a group; give at least two images.");
  }
  JobCost cost;
  for (const Member& member : members) {
    const Member& first = members.front();
    if (member.geometry.dimension != first.geometry.dimension) {
      throw InputError(Concat("'", member.name, "' is ", member.geometry.dimension, "D but '", first.name, "' is ",
                              first.geometry.dimension, "D; give images of one dimension."));
    }
    cost.work += settings.rounds * (0.5 + 2e-5 * static_cast<double>(member.geometry.Voxels()));
  }
  context.progress = {};
  context.cancelled = {};
  return Settle(context, cost);
}

Volume Foreground(const Executor& executor, const Volume& volume) {
  const MaskedImage image(executor, ViewOf(executor, volume), {}, "template");
  return image.ToVolume({RobustRange(image.SortedSample(), image.statistics().Range())});
}

bool AreMostlyCts(const std::vector<Member>& members) {
  const auto cts = std::count_if(members.begin(), members.end(), [](const Member& member) { return member.isCt; });
  return 2 * static_cast<std::size_t>(cts) > members.size();
}

// Scans in arbitrary units are brought to the group's median brightness. A CT that shows no air is known by its group.
float GainOf(const std::vector<Member>& members, std::size_t member) {
  std::vector<double> levels(members.size());
  std::transform(members.begin(), members.end(), levels.begin(), [](const Member& other) { return other.level; });
  std::sort(levels.begin(), levels.end());
  const double median = levels[levels.size() / 2];
  const double level = members[member].level;
  return members[member].isCt || AreMostlyCts(members) || !(level > 0 && median > 0)
             ? 1
             : static_cast<float>(median / level);
}

Blank PaddingOf(const Executor& executor, const ImageView& image) {
  MaskedImage masked(executor, image, {}, "group's");
  LeaveOutPadding(masked);
  return masked.blank();
}

struct Contribution {
  Buffer<float> values;  // Times their weights.
  Buffer<float> weights;
};

// Padding weighs next to nothing, so it shows only where no image of the group was scanned.
Contribution ContributionOf(const Executor& executor, const ImageView& image, const Blank& blank, const Geometry& grid,
                            const TransformChain& chain) {
  constexpr float kPaddingWeight = 1e-6F;
  const auto zeros = [&] {
    Buffer<float> buffer(executor, grid.Voxels());
    buffer.Zero();
    return buffer;
  };
  const auto warp = [&](const ImageView& source) {
    Contribution whole{zeros(), zeros()};
    const Volume warped = SharplyWarped(executor, source, grid, chain);
    ForEach(executor, grid.Voxels(),
            averaging::AddScaled{warped.voxels.data(), 1, whole.values.data(), whole.weights.data()});
    return whole;
  };
  if (blank.kind != Blank::Kind::Cut && blank.kind != Blank::Kind::Padding) {
    return warp(image);
  }
  MaskedImage masked(executor, image, {}, "group's");
  masked.LeaveOut(blank);
  Contribution scanned = warp(ViewOf(executor, masked.ToVolume()));
  const Contribution padded = warp(image);
  for (const auto part : {&Contribution::values, &Contribution::weights}) {
    ForEach(executor, grid.Voxels(),
            averaging::AddScaled{(padded.*part).data(), kPaddingWeight, (scanned.*part).data(), nullptr});
  }
  return scanned;
}

// Puts `correction`, whose linear part is the inverse of `meanPose`, before a registration to `fixed`.
void Correct(const Executor& executor, const Volume& fixed, const TransformChain& correction, const Affine& meanPose,
             RegistrationResult& result) {
  result.transform = result.transform * Inverse(meanPose);
  if (!result.deformation) {
    result.chain = result.transform;
    result.inverse = Inverse(result.transform);
    return;
  }
  const Geometry& grid = fixed.geometry;
  Field field = SampleField(executor, correction.Then(result.chain).Then(Inverse(result.transform)), grid);
  Delivery delivery = Deliver(executor, field, Foreground(executor, fixed), {grid});
  result.chain = delivery.forward.Then(result.transform);
  result.inverse = TransformChain(Inverse(result.transform)).Then(delivery.inverse);
  DeformationSummary& summary = delivery.summary;
  summary.channels = result.deformation->channels;
  summary.secondLook = result.deformation->secondLook;
  result.deformation = summary;
  if (!result.verdict.Doubtful()) {
    AddDoubts(summary, result.verdict);
  }
}

}  // namespace

TemplateBuilder::State::State(std::vector<Member> group, const TemplateSettings& wanted, const Context& context)
    : members(std::move(group)),
      settings(wanted),
      order(members.size()),
      folders(averaging::FolderNames(members)),
      executor(ValidatedContext(members, settings, context)) {
  const auto key = [&](std::size_t i) {
    const Geometry& grid = members[i].geometry;
    const double view = std::abs(Determinant(grid.IndexToPhysical().linear)) * static_cast<double>(grid.Voxels());
    return std::tuple(view, members[i].fingerprint, grid.Centre().entries, members[i].name);
  };
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return key(a) < key(b); });
  ledger.standings.resize(members.size());
}

Context TemplateBuilder::State::Quiet(Context context) const {
  context.backend = executor.backend();
  context.threads = executor.host().threads;
  context.progress = {};
  return context;
}

// The image with the median field of view, and then those next to it.
std::size_t TemplateBuilder::State::Seed() const {
  const std::size_t middle = order.size() / 2;
  return order[ledger.attempt == 0 ? middle : (ledger.attempt == 1 ? middle - 1 : middle + 1)];
}

void TemplateBuilder::State::StartPass() {
  for (Standing& standing : ledger.standings) {
    standing.visited = false;
  }
  const auto zeros = [&](bool needed, std::int64_t each) {
    Buffer<float> buffer(executor, needed ? each * ledger.grid.Voxels() : 0);
    buffer.Zero();
    return buffer;
  };
  const bool lastRound = ledger.pass == Pass::Round && ledger.round + 1 == settings.rounds;
  const bool averages = ledger.pass != Pass::Poses && ledger.pass != Pass::Done && !lastRound;
  sums = zeros(averages, 1);
  counts = zeros(averages, 1);
  warps = zeros(ledger.pass == Pass::Round && Deforming(), 3);
}

void TemplateBuilder::State::FindCorrection() {
  correction = Inverse(ledger.meanPose);
  if (drift.size() > 0) {
    Field mean;
    mean.grid = ledger.grid;
    std::swap(mean.values, drift);
    Field padded = Padded(executor, mean);
    std::swap(mean.values, drift);
    Unfold(executor, padded);
    correction = correction.Then(ToChain(executor, Invert(executor, padded).field));
  }
}

TemplateBuilder::TemplateBuilder(std::vector<Member> members, const TemplateSettings& settings, const Context& context)
    : state_(std::make_unique<State>(std::move(members), settings, context)) {}

TemplateBuilder::~TemplateBuilder() = default;

bool TemplateBuilder::Done() const {
  return state_->ledger.pass == Pass::Done;
}

bool TemplateBuilder::InLastPass() const {
  return state_->ledger.pass == Pass::Results;
}

const Geometry& TemplateBuilder::grid() const {
  return state_->ledger.grid;
}

const std::vector<std::string>& TemplateBuilder::folders() const {
  return state_->folders;
}

std::vector<std::size_t> TemplateBuilder::Pending() const {
  const State& s = *state_;
  if (s.ledger.pass == Pass::Poses && !s.ledger.standings[s.Seed()].visited) {
    return {s.Seed()};
  }
  std::vector<std::size_t> pending;
  std::copy_if(s.order.begin(), s.order.end(), std::back_inserter(pending), [&](std::size_t i) {
    return !Done() && !s.ledger.standings[i].visited && (s.ledger.pass != Pass::Average || s.Counts(i));
  });
  return pending;
}

std::optional<RegistrationResult> TemplateBuilder::Visit(std::size_t member, const ImageView& image,
                                                         const Context& context) {
  State& s = *state_;
  const Executor& executor = s.executor;
  const std::vector<std::size_t> pending = Pending();
  if (std::count(pending.begin(), pending.end(), member) == 0) {
    throw InputError(Concat("This pass has no use for image ", member, "; visit only those that are pending."));
  }
  if (const Member now = Survey(image, s.Quiet(context));
      now.fingerprint != s.members[member].fingerprint || !IsSameGrid(now.geometry, s.members[member].geometry)) {
    throw InputError(cudafilters::Describe("The image", image) + " has changed since the run began; run it again.");
  }
  const Pass pass = s.ledger.pass;
  const Geometry& grid = s.ledger.grid;
  Standing standing = s.ledger.standings[member];
  std::optional<RegistrationResult> result;
  if (pass == Pass::Poses && member == s.Seed()) {
    s.current = Interpolated(executor, {executor, image, "The image"}, image.geometry, {}, Interpolation::Nearest);
    standing = {};
  } else if (pass != Pass::Average) {
    RegistrationSettings settings = s.settings.registration;
    if (pass == Pass::Poses) {
      settings = {};
      settings.transform = std::min(s.settings.registration.transform, TransformModel::Affine);
      settings.metric = s.settings.registration.metric;
      settings.search = s.settings.registration.search;
    }
    settings.initial = standing.start;
    ImageView fixed = ViewOf(executor, s.current);
    fixed.name = outputs::kTemplate;
    fixed.hounsfield = pass == Pass::Poses ? s.members[s.Seed()].isCt : AreMostlyCts(s.members);
    executor.Wait();
    result = Register({fixed, image}, settings, {}, s.Quiet(context));
    if (pass == Pass::Results) {
      Correct(executor, s.current, s.correction, s.ledger.meanPose, *result);
      result->fixed.checksum.clear();  // It is that of the template before the correction.
    } else {
      standing.doubts = result->verdict.doubts;
    }
    standing.found = result->transform;
    standing.structure = result->verdict.evidence.structure;
  }

  const bool counts = s.ledger.trustAll || standing.doubts.empty();
  const Contribution contribution =
      counts && s.sums.size() > 0
          ? ContributionOf(executor, image, result ? result->moving.blank : PaddingOf(executor, image), grid,
                           result ? result->chain : standing.start)
          : Contribution{};
  if (counts && s.warps.size() > 0) {
    const Field field = SampleField(executor, result->chain.Then(Inverse(result->transform)), grid);
    ForEach(executor, 3 * grid.Voxels(), averaging::AddScaled{field.values.data(), 1, s.warps.data(), nullptr});
  }
  if (contribution.weights.size() > 0) {
    // An affine average can show an edge twice, and each image would then hold on to its own. So deformations start
    // from the seed, and the others only fill in where that was not scanned.
    constexpr float kFillerWeight = 1e-3F;
    const float weight = pass == Pass::Average && s.Deforming() && member != s.Seed() ? kFillerWeight : 1;
    ForEach(
        executor, grid.Voxels(),
        averaging::AddScaled{contribution.values.data(), weight * GainOf(s.members, member), s.sums.data(), nullptr});
    ForEach(executor, grid.Voxels(),
            averaging::AddScaled{contribution.weights.data(), weight, s.counts.data(), nullptr});
  }
  executor.Wait();
  standing.visited = true;
  s.ledger.standings[member] = std::move(standing);
  const double seconds = s.clock.Lap();
  s.ledger.seconds += seconds;
  s.unsavedSeconds += seconds;
  return pass == Pass::Results ? std::move(result) : std::nullopt;
}

void TemplateBuilder::Advance() {
  if (Done() || !Pending().empty()) {
    return;
  }
  State& s = *state_;
  averaging::Ledger& ledger = s.ledger;
  const Executor& executor = s.executor;
  const auto trusted = static_cast<std::size_t>(std::count_if(ledger.standings.begin(), ledger.standings.end(),
                                                              [](const Standing& one) { return one.doubts.empty(); }));
  if (ledger.pass == Pass::Poses && 2 * trusted <= s.members.size() &&
      ledger.attempt + 1 < static_cast<int>(std::min<std::size_t>(s.members.size(), kMostSeeds))) {
    ++ledger.attempt;
    return s.StartPass();
  }
  if (trusted < 2 && !std::exchange(ledger.trustAll, true) && ledger.pass == Pass::Round) {
    return s.StartPass();
  }

  std::vector<Affine> poses;
  std::vector<Geometry> grids;
  for (const std::size_t i : s.order) {
    if (s.Counts(i)) {
      poses.push_back(ledger.standings[i].found);
      grids.push_back(s.members[i].geometry);
    }
  }
  const auto restart = [&] {
    for (std::size_t i = 0; i < s.members.size(); ++i) {
      ledger.standings[i].start = s.Counts(i) ? ledger.standings[i].found * Inverse(ledger.meanPose) : Affine{};
    }
  };
  const auto average = [&](float fill) {
    Volume mean(executor, ledger.grid);
    ForEach(executor, ledger.grid.Voxels(),
            averaging::DivideSums{s.sums.data(), s.counts.data(), fill, mean.voxels.data()});
    return mean;
  };
  if (ledger.pass == Pass::Poses) {
    Geometry axes = s.current.geometry;
    ledger.meanPose = averaging::MeanPose(poses, axes.Centre(), axes.dimension);
    axes.direction = NearestRotation(ledger.meanPose.linear) * axes.direction;
    for (Affine& pose : poses) {
      pose = pose * Inverse(ledger.meanPose);
    }
    ledger.grid = averaging::CommonGrid(grids, poses, axes);
    restart();
    ledger.pass = Pass::Average;
  } else if (ledger.pass == Pass::Average) {
    s.current = average(kNaN);
    ledger.pass = Pass::Round;
  } else if (ledger.pass == Pass::Round) {
    const Geometry& grid = ledger.grid;
    ledger.meanPose = averaging::MeanPose(poses, grid.Centre(), grid.dimension);
    s.drift = {executor, s.warps.size()};
    s.drift.Zero();
    if (s.Deforming()) {
      ForEach(executor, 3 * grid.Voxels(),
              averaging::AddScaled{s.warps.data(), 1 / static_cast<float>(poses.size()), s.drift.data(), nullptr});
    }
    s.FindCorrection();
    const Field shift = SampleField(executor, s.correction, grid);
    ledger.shifts.push_back(
        MeasureQuality(executor, Foreground(executor, s.current), grid.spacing, shift, shift).meanDisplacement);
    if (++ledger.round < s.settings.rounds) {
      s.current = SharplyWarped(executor, ViewOf(executor, average(kNaN)), grid, s.correction);
      s.drift = {};
      restart();
    } else {
      ledger.pass = Pass::Results;
    }
  } else {
    s.current = average(AreMostlyCts(s.members) ? kHounsfieldAir : 0);
    ledger.pass = Pass::Done;
  }
  s.StartPass();
  executor.Wait();
}

std::pair<double, std::string> TemplateBuilder::Progress() {
  State& s = *state_;
  const averaging::Ledger& ledger = s.ledger;
  // The work of each pass, in rounds.
  const double poses = s.Deforming() ? 0.2 : 1;
  const std::array<double, 5> starts{0, poses, poses + 0.1 + ledger.round, poses + 0.1 + s.settings.rounds,
                                     poses + 1.6 + s.settings.rounds};
  const std::array<double, 5> lengths{poses, 0.1, 1, 1.5, 0};
  const std::array<std::string, 5> names{
      "poses", "first average", Concat("round ", ledger.round + 1, " of ", s.settings.rounds), "results", "done"};
  const auto pass = static_cast<std::size_t>(ledger.pass);
  const auto visited = std::count_if(ledger.standings.begin(), ledger.standings.end(),
                                     [](const Standing& standing) { return standing.visited; });
  const double fraction =
      (starts[pass] + lengths[pass] * static_cast<double>(visited) / static_cast<double>(s.members.size())) / starts[4];
  if (!s.pace) {
    s.pace.emplace(fraction);
  }
  return {fraction,
          Done() ? names[pass]
                 : s.pace->Tell(Concat(names[pass], ", ", visited, " of ", s.members.size(), " images"), fraction)};
}

void TemplateBuilder::CopyTemplate(const MutableImageView& output) const {
  const State& s = *state_;
  const double fill = AreMostlyCts(s.members) ? kHounsfieldAir : 0;
  Resample(ViewOf(s.executor, s.current), output, {{}, Interpolation::Nearest, fill}, s.Quiet());
}

}  // namespace cudafilters
