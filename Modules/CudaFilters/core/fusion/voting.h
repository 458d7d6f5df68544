#pragma once

#include <optional>

#include "core/fusion/fuse.h"
#include "core/fusion/fusion_kernels.h"

namespace cudafilters::fusion {

/// Lengths are in cells, which are cubes of a voxel's volume, and grey values run from 0 to 1.
struct VotingConstants {
  double nodeStep = 1.6;
  double patch = 1.4;  ///< This and the next three are radii.
  double search = 3;
  double reach = 3;          ///< Of a node's votes.
  double region = 10;        ///< Over which an atlas's distances are averaged.
  double noise = 0.05;       ///< Patches that vary by less are alike.
  double shiftCost = 0.001;  ///< Added to a patch's distance, for each square cell of its shift.

  // A weight is (patch's distance + floor)^-patchPower * (region's distance + floor)^-regionPower * error^-errorPower.
  double distanceFloor = 0.05;
  double patchPower = 2;
  double regionPower = 3;
  double errorPower = 1;
  double background = 0.75;  ///< Votes for 0 count less, since disagreement would otherwise shrink every structure.

  // For `Reconsider`.
  int looks = 2;
  double look = 6;  ///< The radius in which each label's grey values are gathered, at every `lookStep`.
  double lookStep = 2;
  double lookWidth = 0.05;  ///< The difference at which grey values cease to be alike.
  double lookPower = 1;
  double near = 1.2;  ///< The radius in which neighbours have a say.
  double neighbourPower = 2;
};

/// Gathers atlases on an image's grid, in three bytes a voxel each, and lets them vote.
class Voting {
 public:
  Voting(const Executor& executor, const ImageView& image);

  /// `labels` are those of the atlas, from `LabelsOf`. `chain` takes the image's points to the atlas's, to within the
  /// distances in `error`. Give an error map for every atlas or for none.
  void Add(const Atlas& atlas, const std::vector<double>& labels, const TransformChain& chain,
           const std::optional<ImageView>& error = {});
  void Count(const MutableImageView& labels, const MutableImageView& confidence) const;

 private:
  struct Voter {
    Buffer<std::uint8_t> grey;
    Buffer<Choice> choices;
    Volume errors;
  };
  struct Curve {
    std::vector<float> from;
    std::vector<float> to;
  };

  /// A length in voxels of each axis.
  Int3 InVoxels(double cells, const Int3& unit = {1, 1, 1}, int least = 0) const;
  Curve MatchingCurve(const Volume& warped) const;
  Buffer<std::uint8_t> Packed(const Volume& volume, const Curve& curve) const;

  const Executor& executor_;
  VotingConstants constants_;
  Geometry grid_;
  double cell_;
  Int3 tapStep_;
  Int3 reach_;
  Layout layout_;
  bool isCt_;
  Volume image_;
  Buffer<std::uint8_t> grey_;
  std::vector<double> labels_{0};
  std::vector<Voter> voters_;
};

/// The values of a label map, sorted, with 0 among them. Throws `InputError` if it is not one.
std::vector<double> LabelsOf(const ImageView& map, const Context& context);

}  // namespace cudafilters::fusion
