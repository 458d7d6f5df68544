#include "core/similarity/self_similarity.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"
#include "core/convolution/pyramid.h"
#include "core/similarity/self_similarity_kernels.h"

namespace cudafilters {
namespace {

struct Patches {
  float noise;      // Smaller differences count for little.
  double variance;  // In square voxels.
};

// A field has faint, fine texture to follow where a pose has enough strong edges.
constexpr Patches kPosePatches{0.014F, 0.35};
constexpr Patches kFieldPatches{0.009F, 0.265};

// Describes images that have the voxels of one grid, or a stack of them.
class Describer {
 public:
  Describer(const Executor& executor, const Geometry& grid, const Index3& size, const Patches& patches)
      : executor_(executor),
        size_(size),
        patches_(patches),
        legs_(AxisRatios(grid)),
        distances_(executor, MeasurePatches::kDiagonals * Product(size)) {}

  Buffer<Descriptor> Describe(const float* image) {
    Buffer<Descriptor> descriptors(executor_, Product(size_));
    Describe(image, descriptors);
    return descriptors;
  }

  void Describe(const float* image, Buffer<Descriptor>& descriptors) {
    // A diagonal with one leg of no length is shorter than the others by √2.
    const auto weight = [&](int a, int b) { return legs_[a] > 0 && legs_[b] > 0 ? 1.0F : 2.0F; };
    FilterFused(
        executor_, size_, BinomialKernels<1>(patches_.variance * (Diagonal(legs_) * legs_)),
        MeasurePatches{
            image, ToInt3(size_), ToFloat3(legs_), {weight(0, 1), weight(0, 2), weight(1, 2)}, distances_.data()});
    const Int3 steps{legs_[0] > 0.5 ? 1 : 0, legs_[1] > 0.5 ? 1 : 0, legs_[2] > 0.5 ? 1 : 0};
    ForEachTeam(
        executor_, size_[1] * size_[2],
        DescribeRow{distances_.data(), ToInt3(size_), steps, patches_.noise * patches_.noise, descriptors.data()});
  }

 private:
  const Executor& executor_;
  Index3 size_;
  Patches patches_;
  Vec3 legs_;
  Buffer<float> distances_;
};

class DescriptorCost final : public PoseCost {
 public:
  DescriptorCost(const Executor& executor, const PoseInput& input)
      : executor_(executor),
        input_(input),
        size_(input.probe.geometry.size),
        stackSize_{size_[0], size_[1], (size_[2] + 1) * input.comparison.poses},
        probe_(Describer(executor, input.probe.geometry, size_, kPosePatches).Describe(input.probe.voxels.data())),
        describer_(executor, input.probe.geometry, stackSize_, kPosePatches),
        stack_(executor, Product(stackSize_)),
        described_(executor, stack_.size()),
        pieces_(static_cast<int>(DivideUp(Product(size_), CompareStack::kVoxelsPerPart))),
        sums_(executor, std::int64_t{input.comparison.poses} * pieces_ * CompareStack::kSums) {
    Reserve(executor, input.comparison.poses, 1);
  }

  void ComputeMatches() override {
    const Comparison& comparison = input_.comparison;
    ForEachVoxel(executor_, stackSize_,
                 WarpStack{comparison.volume, comparison.placements, Placement(input_.indexToFrame),
                           input_.probe.voxels.data(), ToInt3(size_), stack_.data()});
    describer_.Describe(stack_.data(), described_);
    ForEachTeam(
        executor_, std::int64_t{comparison.poses} * pieces_,
        CompareStack{{probe_.data(), described_.data(), ToInt3(size_)}, comparison.placements, pieces_, sums_.data()});
    ForEachTeam(executor_, comparison.poses,
                SummarizeStack{comparison.placements, input_.indexToFrame, sums_.data(), pieces_,
                               static_cast<double>(Product(size_)), matches_.data(), partials_.data()});
  }

  void ComputeGradients() override {}  // They came with the matches.

 private:
  const Executor& executor_;
  PoseInput input_;
  Index3 size_;
  Index3 stackSize_;
  Buffer<Descriptor> probe_;
  Describer describer_;
  Buffer<float> stack_;
  Buffer<Descriptor> described_;
  int pieces_;
  Buffer<double> sums_;
};

class DescribedImages final : public FieldForce, public DisplacementCost {
 public:
  DescribedImages(const Executor& executor, const WarpedPair& pair)
      : executor_(executor),
        size_(pair.fixed.geometry.size),
        image_(pair.warped.voxels.data()),
        describer_(executor, pair.fixed.geometry, size_, kFieldPatches),
        fixed_(describer_.Describe(pair.fixed.voxels.data())),
        warped_(executor, fixed_.size()) {}

  void Update() { describer_.Describe(image_, warped_); }

  SumAgreement::Result Sums() const { return ReduceVoxels(executor_, size_, SumAgreement{Pair()}); }

  void WriteMatches(Volume& matches) const {
    ForEach(executor_, Product(size_), MatchVoxel{Pair(), matches.voxels.data()});
  }

  void AddTo(const ForceSink& sink, Field& /*scratch*/) override {
    Update();
    ForEachVoxel(executor_, size_, AddDescriptorForce{Pair(), sink});
  }

  double Cost() const override {
    const SumAgreement::Result sums = Sums();
    return -sums.match / (Descriptor::kUnit * std::max(sums.count, 1.0));
  }

  void AddTo(float* costs, float weight, const Index3& blocks, bool backwards) const override {
    DescribedPair pair = Pair();
    if (backwards) {
      std::swap(pair.fixed, pair.warped);
    }
    // A voxel that is displaced onto a missing one scores what any two voxels do by chance.
    const SumAgreement::Result sums = Sums();
    const auto neutral = static_cast<float>(sums.chance / (Descriptor::kUnit * std::max(sums.count, 1.0)));
    ForEachVoxel(executor_, {Displacements::kCount, blocks[0] * blocks[1], blocks[2]},
                 CostBlock{pair, ToInt3(blocks), neutral, weight, costs});
  }

 private:
  DescribedPair Pair() const { return {fixed_.data(), warped_.data(), ToInt3(size_)}; }

  const Executor& executor_;
  Index3 size_;
  const float* image_;
  Describer describer_;
  Buffer<Descriptor> fixed_;
  Buffer<Descriptor> warped_;
};

class SelfSimilarityMeasure final : public SimilarityMeasure {
 public:
  MeasureTraits traits() const override { return {Intensities::Equalized, true, 0, true}; }
  std::unique_ptr<PoseCost> ForPoses(const Executor& executor, const PoseInput& input) const override {
    return std::make_unique<DescriptorCost>(executor, input);
  }
  std::unique_ptr<FieldForce> ForField(const Executor& executor, const WarpedPair& pair) const override {
    return std::make_unique<DescribedImages>(executor, pair);
  }
  std::unique_ptr<DisplacementCost> ForDisplacements(const Executor& executor, const WarpedPair& pair) const override {
    auto described = std::make_unique<DescribedImages>(executor, pair);
    described->Update();
    return described;
  }
};

}  // namespace

std::shared_ptr<const SimilarityMeasure> MakeSelfSimilarity() {
  return std::make_shared<SelfSimilarityMeasure>();
}

Volume StructuralMatches(const Executor& executor, const WarpedPair& pair) {
  DescribedImages described(executor, pair);
  described.Update();
  Volume matches(executor, pair.fixed.geometry);
  described.WriteMatches(matches);
  return matches;
}

double StructuralAgreement(const Executor& executor, const WarpedPair& pair) {
  DescribedImages described(executor, pair);
  described.Update();
  const SumAgreement::Result sums = described.Sums();
  return (sums.match - sums.chance) / std::max(sums.energy - sums.chance, 1.0);
}

}  // namespace cudafilters
