#include "core/similarity/local_correlation.h"
#include "core/similarity/moments.h"
#include "core/similarity/mutual_information.h"

namespace cudafilters {
namespace {

struct Entry {
  const char* name;
  std::shared_ptr<const SimilarityMeasure> measure;
};

// In the order of `Metric`.
const std::vector<Entry>& Registry() {
  static const std::vector<Entry> entries{
      {"auto", MakeMutualInformation(false)},
      {"mi", MakeMutualInformation(false)},
      {"nmi", MakeMutualInformation(true)},
      {"lncc", MakeLocalCorrelation()},
      {"ngf", MakeGradientFields()},
      {"correlation", MakeCorrelation()},
      {"mse", MakeMeanSquares()},
  };
  return entries;
}

}  // namespace

std::vector<std::string> NamesOf(Metric /*tag*/) {
  std::vector<std::string> names;
  for (const Entry& entry : Registry()) {
    names.emplace_back(entry.name);
  }
  return names;
}

const SimilarityMeasure& MeasureFor(Metric metric) {
  return *Registry().at(static_cast<std::size_t>(metric)).measure;
}

}  // namespace cudafilters
