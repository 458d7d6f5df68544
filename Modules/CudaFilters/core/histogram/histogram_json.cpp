#include <nlohmann/json.hpp>

#include "core/histogram/histogram.h"

namespace cudafilters {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFileVersion = 1;

// A field a line, since indenting would give each of millions of counts a line of its own.
class JsonLines {
 public:
  JsonLines(Backend backend, const std::string& device) {
    Add("version", kFileVersion).Add("cudafilters", Version()).Add("backend", NameOf(backend)).Add("device", device);
  }

  JsonLines& Add(const std::string& name, const Json& value) {
    text_ += (text_.empty() ? "{\n  \"" : ",\n  \"") + name + "\": ";
    text_ += value.dump(-1, ' ', false, Json::error_handler_t::replace);
    return *this;
  }
  std::string Finish() { return std::move(text_) + "\n}\n"; }

 private:
  std::string text_;
};

}  // namespace

std::string HistogramJson(const Histogram& histogram) {
  return JsonLines(histogram.backend, histogram.device)
      .Add("below_range_voxels", histogram.below)
      .Add("above_range_voxels", histogram.above)
      .Add("non_finite_voxels", histogram.nonFinite)
      .Add("masked_out_voxels", histogram.maskedOut)
      .Add("edges", histogram.edges)
      .Add("counts", histogram.counts)
      .Finish();
}

std::string HistogramJson(const JointHistogram& histogram) {
  Json rows = Json::array();
  for (auto row = histogram.counts.begin(); row != histogram.counts.end(); row += histogram.Bins(1)) {
    rows.push_back(std::vector<std::uint64_t>(row, row + histogram.Bins(1)));
  }
  const Information& information = histogram.information;
  return JsonLines(histogram.backend, histogram.device)
      .Add("mutual_information", information.mutual)
      .Add("normalized_mutual_information", information.normalizedMutual)
      .Add("entropies", information.entropies)
      .Add("joint_entropy", information.jointEntropy)
      .Add("out_of_range_voxels", histogram.outside)
      .Add("non_finite_voxels", histogram.nonFinite)
      .Add("masked_out_voxels", histogram.maskedOut)
      .Add("edges", histogram.edges)
      .Add("counts", rows)
      .Finish();
}

}  // namespace cudafilters
