#include "binding.h"
#include "core/histogram/histogram.h"
#include "core/mahalanobis/mahalanobis.h"
#include "core/sets/intersection.h"
#include "core/sets/surfaces.h"

namespace cudafilters::python {
namespace {

using Range = std::optional<std::pair<double, double>>;

Binning BinningOf(nb::handle bins, const Range& range) {
  return {Whole(bins, "bins"), range ? std::optional(ValueRange{range->first, range->second}) : std::nullopt};
}

// Arrays cost more to make than a small histogram to count, so they too are left until they are asked for.
template <class Counted, class Arrays>
nb::tuple HistogramFields(const std::shared_ptr<Counted>& counted, const nb::dict& figures, const Arrays& arrays) {
  figures["non_finite"] = counted->nonFinite;
  figures["masked_out"] = counted->maskedOut;
  return nb::make_tuple(figures, Deferred{[=](const nb::args& /*none*/) { return arrays(counted); }},
                        Deferred{[=](const nb::args& /*none*/) { return nb::cast(HistogramJson(*counted)); }});
}

nb::tuple CountValues(const Call& call, const View& image, const View* mask, const nb::tuple& bins,
                      const Range& range) {
  const Binning binning = BinningOf(bins[0], range);
  const auto counted = std::make_shared<Histogram>();
  call.Run(
      [&](const Context& context) { *counted = ComputeHistogram(image.image(), binning, ImageOf(mask), context); });
  const nb::dict figures;
  figures["below"] = counted->below;
  figures["above"] = counted->above;
  return HistogramFields(counted, figures, [](const std::shared_ptr<Histogram>& h) -> nb::object {
    return nb::make_tuple(ArrayOver(h->counts.data(), {h->counts.size()}, h),
                          ArrayOver(h->edges.data(), {h->edges.size()}, h));
  });
}

nb::tuple CountPairs(const Call& call, const View& first, const View& second, const View* mask, const nb::tuple& bins,
                     const std::array<Range, 2>& ranges) {
  const std::array<Binning, 2> binnings{BinningOf(bins[0], ranges[0]), BinningOf(bins[1], ranges[1])};
  const auto counted = std::make_shared<JointHistogram>();
  call.Run([&](const Context& context) {
    *counted = ComputeJointHistogram(first.image(), second.image(), binnings, ImageOf(mask), context);
  });
  const nb::dict figures;
  figures["outside"] = counted->outside;
  figures["entropies"] = std::pair(counted->information.entropies[0], counted->information.entropies[1]);
  figures["joint_entropy"] = counted->information.jointEntropy;
  figures["mutual_information"] = counted->information.mutual;
  figures["normalized_mutual_information"] = counted->information.normalizedMutual;
  return HistogramFields(counted, figures, [](const std::shared_ptr<JointHistogram>& h) -> nb::object {
    return nb::make_tuple(ArrayOver(h->counts.data(), {h->Bins(0), h->Bins(1)}, h),
                          ArrayOver(h->edges[0].data(), {h->edges[0].size()}, h),
                          ArrayOver(h->edges[1].data(), {h->edges[1].size()}, h));
  });
}

// A `mean` stands in for the reference's samples, and a `covariance` for their covariance.
Distribution DistributionOf(const Call& call, const View& reference, const View* mask, const Numbers& mean,
                            const Numbers& covariance, const nb::tuple& options) {
  const double share = Number(options[0], "regularize");
  Distribution distribution{mean, covariance};
  call.Run([&](const Context& context) {
    if (mean.empty()) {
      distribution = EstimateDistribution(reference.image(), ImageOf(mask), context);
    }
    if (!covariance.empty()) {
      distribution = {distribution.mean, covariance, 0, "covariance"};
    }
    distribution = Regularized(distribution, share);
  });
  return distribution;
}

// With `references`, to each of those and not to the mean.
void MeasureDistances(const Call& call, const View& queries, const View* references, const Distribution& distribution,
                      const View& output) {
  call.Run([&](const Context& context) {
    references == nullptr
        ? MahalanobisDistances(queries.image(), distribution, output.output(), context)
        : MahalanobisPairDistances(queries.image(), references->image(), distribution, output.output(), context);
  });
}

nb::tuple FindNeighbours(const Call& call, const View& queries, const View& references,
                         const Distribution& distribution, const nb::tuple& options) {
  const int count = SmallWhole(options[0], "neighbours");
  Numbers distances;
  std::vector<std::int64_t> indices;
  call.Run([&](const Context& context) {
    for (const auto& [distance, index] :
         MahalanobisNeighbours(queries.image(), references.image(), distribution, count, context)) {
      distances.push_back(distance);
      indices.push_back(index);
    }
  });
  const std::size_t size = indices.size();
  return nb::make_tuple(ArrayOf(std::move(distances), {size}), ArrayOf(std::move(indices), {size}));
}

// A view of rows, or the offsets and the elements of lists. The caller's objects keep the memory alive.
SetsView SetsOf(nb::handle sets) {
  if (nb::isinstance<View>(sets)) {
    return SetRows{nb::cast<const View&>(sets).image()};
  }
  using Column = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  const auto [offsets, elements] = nb::cast<std::pair<Column, Column>>(sets, false);
  return SetLists{static_cast<std::int64_t>(offsets.size()) - 1, offsets.data(), elements.data()};
}

// Fills `matrix`, or without one returns the matches as rows of (first, second, count, Dice, Jaccard).
nb::object IntersectSets(const Call& call, const nb::tuple& collections, const View* matrix, const nb::dict& options) {
  const SetsView first = SetsOf(collections[0]);
  const auto second = collections.size() > 1 ? std::optional(SetsOf(collections[1])) : std::nullopt;
  const IntersectionSettings settings{Named<SetMeasure>(options["measure"], "measure"),
                                      Named<IntersectionMethod>(options["method"], "method")};
  if (matrix != nullptr) {
    call.Run([&](const Context& context) { ComputeIntersections(first, second, matrix->output(), settings, context); });
    return nb::none();
  }
  MatchRule rule;
  rule.minimum = options["minimum"].is_none() ? 0 : Number(options["minimum"], "minimum");
  rule.best = options["best"].is_none() ? std::nullopt : std::optional(Whole(options["best"], "best"));
  Numbers rows;
  call.Run([&](const Context& context) {
    const SetMatches found = FindMatches(first, second, rule, settings, context);
    for (const SetMatch& match : found.matches) {
      rows.insert(rows.end(), {1.0 * match.first, 1.0 * match.second, 1.0 * match.count,
                               found.ScoreOf(match, SetMeasure::Dice), found.ScoreOf(match, SetMeasure::Jaccard)});
    }
  });
  const std::size_t count = rows.size() / 5;
  return ArrayOf(std::move(rows), {count, 5});
}

nb::tuple OverlapLabels(const Call& call, const View& first, const View& second,
                        const std::array<SegmentFields, 2>& segments, bool background, bool distances) {
  LabelOverlap overlap;
  std::vector<RegionComparison> table;
  call.Run([&](const Context& context) {
    overlap = ComputeLabelOverlap(first.image(), second.image(), context);
    table = CompareRegions(overlap, first.image(), second.image(), {segments, background, distances}, context);
  });
  const std::array<int, 2> layers{first.image().pixels.components, second.image().pixels.components};
  nb::list rows;
  for (const auto& [labels, shared, dice, jaccard, names, volumes, distance] : table) {
    rows.append(nb::make_tuple(labels[0], labels[1], shared, dice, jaccard, names[0], names[1], volumes[0], volumes[1],
                               distance ? std::optional(distance->mean) : std::nullopt,
                               distance ? std::optional(distance->hausdorff95) : std::nullopt));
  }
  if (layers != std::array{1, 1} || !segments[0].empty() || !segments[1].empty()) {
    return nb::make_tuple(rows, nb::none(), nb::none());
  }
  const OverlapMeasures pooled = MeasureOverlap(overlap);
  return nb::make_tuple(rows, pooled.dice, pooled.jaccard);
}

}  // namespace

void BindMeasures(nb::module_& module) {
  const nb::arg given;
  const auto optional = nb::arg().none();
  module.def("count_values", CountValues, given, given, optional, given, optional);
  module.def("count_pairs", CountPairs, given, given, given, optional, given, given);
  const nb::class_<Distribution> distribution(module, "Distribution");
  module.def("distribution_of", DistributionOf, given, given, optional, given, given, given);
  module.def("measure_distances", MeasureDistances, given, given, optional, given, given);
  module.def("find_neighbours", FindNeighbours);
  module.def("intersect", IntersectSets, given, given, optional, given);
  module.def("overlap", OverlapLabels);
}

}  // namespace cudafilters::python
