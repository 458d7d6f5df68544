#pragma once

#include "core/report/pace.h"
#include "core/resampling/field.h"
#include "core/template/template.h"

namespace cudafilters {
namespace averaging {

/// `Poses` aligns every image linearly to one of them, and `Average` makes the first template from those poses. Each
/// `Round` registers the images to the template, averages them, and takes the mean of their warps out of that average.
/// `Results` repeats the last round's registrations, so that none has to be stored, and takes that mean out of them.
enum class Pass { Poses, Average, Round, Results, Done };

/// What the passes have found of one image.
struct Standing {
  Affine start;  ///< From the template to the image.
  Affine found;
  std::vector<std::string> doubts;
  double structure = 0;
  bool visited = false;
};

/// All of a builder that changes, but for its volumes.
struct Ledger {
  Pass pass = Pass::Poses;
  int attempt = 0;  ///< At finding an image to which most of the others align.
  int round = 0;
  bool trustAll = false;  ///< Fewer than two images were free of doubt.
  Geometry grid;
  Affine meanPose;
  std::vector<double> shifts;  ///< For each round, how far the mean warp moves the foreground.
  std::vector<Standing> standings;
  double seconds = 0;
};

}  // namespace averaging

struct TemplateBuilder::State {
  State(std::vector<Member> group, const TemplateSettings& wanted, const Context& context);

  Context Quiet(Context context = {}) const;
  bool Deforming() const { return Deforms(settings.registration.transform); }
  bool Counts(std::size_t member) const { return ledger.trustAll || ledger.standings[member].doubts.empty(); }
  std::size_t Seed() const;

  void StartPass();
  /// The inverse of the last round's mean warp, from `meanPose` and `drift`.
  void FindCorrection();

  std::string Encode(bool withTemplate, bool withSums) const;
  /// Whether the bytes are of these images and settings. If `merging`, it adds their visits to those of this pass.
  bool Decode(const std::string& bytes, bool merging);

  std::vector<Member> members;
  TemplateSettings settings;
  std::vector<std::size_t> order;
  std::vector<std::string> folders;
  Executor executor;

  averaging::Ledger ledger;
  Volume current;  ///< The seed, and then the template. It is NaN where no image reaches.
  Buffer<float> drift;
  Buffer<float> sums;
  Buffer<float> counts;
  Buffer<float> warps;  ///< The sum of this round's fields, which have no affine part.

  TransformChain correction;
  std::optional<Pace> pace;
  double unsavedSeconds = 0;
  Stopwatch clock;
};

}  // namespace cudafilters
