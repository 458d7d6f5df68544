#include <cerrno>
#include <cstring>
#include <fstream>
#include <iomanip>

#include "core/base/launch.h"
#include "core/sets/cost_model.h"
#include "core/sets/count_matrix.h"

// ITK writes NRRD only from a whole image in memory. The raw form is a header and then the rows, so blocks can go
// straight to their places.

namespace cudafilters {
namespace {

namespace fs = std::filesystem;

constexpr int kFileVersion = 1;
constexpr std::int64_t kCellBytes = 4;

void RequireRoom(const fs::path& path, std::int64_t rows, std::int64_t columns) {
  std::error_code error;
  const auto free = static_cast<double>(fs::space(fs::absolute(path).parent_path(), error).available);
  const double needed = kCellBytes * static_cast<double>(rows) * static_cast<double>(columns);
  if (!error && needed > free) {
    throw InputError(Concat("The output matrix of ", rows, " by ", columns, " needs ", std::fixed, std::setprecision(2),
                            needed / 1e9, " GB and its disk has only ", free / 1e9,
                            " GB free; write it elsewhere, or ask only for the best pairs."));
  }
}

std::string Header(std::int64_t rows, std::int64_t columns, SetMeasure measure) {
  const std::uint16_t one = 1;
  const bool little = *reinterpret_cast<const unsigned char*>(&one) == 1;
  return Concat("NRRD0004\ntype: ", measure == SetMeasure::Count ? "unsigned int" : "float",
                "\ndimension: 2\nsizes: ", std::to_string(columns), " ", std::to_string(rows),
                "\nkinds: domain domain\nendian: ", little ? "little" : "big",
                "\nencoding: raw\ncudafilters_matrix_version:=", kFileVersion, "\nmeasure:=", measure, "\n\n");
}

void WriteMatrix(const Executor& executor, sets::CountMatrix& matrix, SetMeasure measure, std::ofstream& file) {
  const auto check = [&] {
    if (!file) {
      throw Error(
          Concat("The output matrix could not be written (", std::strerror(errno), "); check that the disk has room."));
    }
  };
  const std::string header = Header(matrix.rows(), matrix.columns(), measure);
  file << header;
  std::vector<float> converted;
  matrix.ForEachHostBlock([&](const sets::ScoredBlock& scores) {
    const CountBlock& block = scores.block;
    const void* cells = block.counts;
    if (measure != SetMeasure::Count) {
      const Index3 size{block.columns, block.rows, 1};
      converted.resize(Product(size));
      ForEachVoxel(executor.host(), size,
                   sets::StoreScores{scores, {converted.data(), PixelType::Float32, DenseStrides(size)}});
      cells = converted.data();
    }
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const std::int64_t cell = (block.firstRow + row) * matrix.columns() + block.firstColumn;
      file.seekp(static_cast<std::streamoff>(header.size()) + cell * kCellBytes);
      file.write(static_cast<const char*>(cells) + row * block.columns * kCellBytes, block.columns * kCellBytes);
      check();
    }
  });
  file.close();
  check();
}

}  // namespace

IntersectionSummary WriteIntersections(const SetsView& first, const std::optional<SetsView>& second,
                                       const fs::path& path, const IntersectionSettings& settings,
                                       const Context& context) {
  std::error_code error;
  if (const fs::file_status found = fs::status(path, error);
      path.empty() || fs::is_directory(found) || fs::is_other(found)) {
    throw InputError(Concat("The output '", path.string(), "' is not the name of a file; choose another."));
  }
  RequireRoom(path, CountOf(first), CountOf(second ? *second : first));
  const Executor executor(Settle(context, sets::CostOf(first, second)));
  sets::CountMatrix matrix(executor, first, second, settings);
  std::ofstream file(path, std::ios::binary);
  if (!file) {
    throw InputError(
        Concat("The output '", path.string(), "' cannot be created (", std::strerror(errno), "); choose another."));
  }
  try {
    WriteMatrix(executor, matrix, settings.measure, file);
  } catch (...) {
    file.close();
    std::error_code ignored;
    fs::remove(path, ignored);
    throw;
  }
  return matrix.Summary();
}

}  // namespace cudafilters
