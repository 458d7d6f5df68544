// Gives each input to every parser of tables, sets and points, and writes back what they accept.

#include "Testing/Fuzz/input_file.h"
#include "cli/files/covariance_file.h"
#include "cli/files/point_formats.h"
#include "cli/files/sets_file.h"
#include "core/base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudafilters;
  const InputFile file(data, size, ".csv");
  for (const auto read : {cli::ReadColumns, cli::ReadFcsv, cli::ReadMarkups}) {
    Allowing<InputError>([&] {
      const cli::PointList set = read(file.path, "It");
      cli::ColumnsText(set, ".csv");
      cli::FcsvText(set);
      cli::MarkupsText(set);
    });
  }
  Allowing<InputError>([&] { cli::ReadSets(file.path, size % 2 == 0); });
  Allowing<InputError>([&] {
    cli::PointList set;
    set.points.resize(2);
    cli::ReadCovariances(file.path, set);
  });
  return 0;
}
