// How well an atlas's regions agree when they are carried to two visits of one head separately.

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Support/warps.h"
#include "core/registration/registration.h"
#include "io/image_reader.h"

namespace cudafilters::atlas_benchmark {
namespace {

void BenchmarkAtlas(Table& table) {
  const io::Image colin = io::ReadImage({TemplatePath("ch2.nii.gz"), "Colin27, from the package mricron-data,"});
  const io::Image regions = io::ReadImage({TemplatePath("aal.nii.gz")});
  const std::array visits{io::ReadImage({DataPath("head/t1.nii.gz")}),
                          io::ReadImage({DataPath("head/t1_later.nii.gz")})};
  const Affine between = Register({visits[0].view(), visits[1].view()}).transform;
  const auto agreement = [&](const TransformChain& first, const TransformChain& second) {
    const auto carried = [&](const io::Image& visit, const TransformChain& chain) {
      io::Image labels(visit.geometry, regions.type());
      Resample(regions.view(), labels.mutableView(), {chain, Interpolation::Label});
      return labels;
    };
    return MeanDice(carried(visits[0], first).view(), carried(visits[1], second).view(), between);
  };
  const auto ours = [&](const io::Image& visit) {
    RegistrationSettings settings;
    settings.transform = TransformModel::Deformable;
    return Register({visit.view(), colin.view()}, settings).chain;
  };
  const TransformChain first = ours(visits[0]);
  const double dice = agreement(first, ours(visits[1]));
  table.Note("AAL on two visits, mean Dice", dice, "");
  table.Note("  with one warp for both, which leaves only the grids",
             agreement(first, TransformChain(Inverse(between)).Then(first)), "");
  if (const std::optional<TransformChain> theirs = RunAntsSyN(visits[0].name, colin.name)) {
    table.AtLeast("  against ANTs'", dice, "", agreement(*theirs, RunAntsSyN(visits[1].name, colin.name).value()));
  }
}

const BenchmarkGroup atlas("atlas", BenchmarkAtlas);

}  // namespace
}  // namespace cudafilters::atlas_benchmark
