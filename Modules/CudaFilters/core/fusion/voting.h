#pragma once

#include <optional>

#include "core/fusion/fuse.h"
#include "core/fusion/settling.h"

namespace cudafilters::fusion {

/// Lengths are in cells, which are cubes of a voxel's volume, and grey values run from 0 to 1.
struct VotingConstants {
  double nodeStep = 1.6;
  double patch = 1.4;  ///< This and the next three are radii.
  double search = 3;
  double reach = 3;           ///< Of a node's votes.
  double region = 8.6;        ///< Over which an atlas's distances are averaged.
  double noise = 0.049;       ///< Patches that vary by less are alike.
  double shiftCost = 0.0014;  ///< Added to a patch's distance, for each square cell of its shift.

  // A weight is (patch's distance + floor)^-patchPower * (region's distance + floor)^-regionPower * error^-errorPower.
  double distanceFloor = 0.17;
  double patchPower = 4.4;
  double regionPower = 8.2;
  double errorPower = 0.91;
  double background = 0.87;  ///< Votes for 0 count less, since disagreement would otherwise shrink every structure.
};

/// Gathers atlases on an image's grid, in three bytes a voxel each, and lets them vote.
class Voting {
 public:
  Voting(const Executor& executor, const ImageView& image);

  /// `labels` are those of the atlas, from `LabelsOf`. `chain` takes the image's points to the atlas's, to within the
  /// distances in `error`, on the image's grid. Give an error map for every atlas or for none.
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

  Curve MatchingCurve(const Volume& warped) const;
  Buffer<std::uint8_t> Packed(const Volume& volume, const Curve& curve) const;
  /// The box in which there is anything to decide. It starts at a node.
  Layout BoxAround(const Buffer<Choice>& agreed) const;
  Buffer<Opinion> Poll(const Layout& box, const Buffer<AtlasView>& atlases, const Buffer<Choice>& agreed) const;

  const Executor& executor_;
  VotingConstants constants_;
  Geometry grid_;
  Cells cells_;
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
