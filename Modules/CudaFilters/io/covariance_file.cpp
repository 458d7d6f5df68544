#include "io/covariance_file.h"

#include "core/base/error.h"
#include "io/itk_io.h"
#include "io/text_table.h"

namespace cudafilters::io {
namespace {

struct Matrix {
  std::string subject;
  int columns;
  std::size_t rows;
  std::vector<double> values;

  bool IsSquare(int size) const { return columns == size && rows == static_cast<std::size_t>(size); }
  [[noreturn]] void Refuse(int size, const std::string& alternative) const {
    throw InputError(Concat(subject, " has ", rows, " rows of ", columns, " numbers; give ", size, " rows of ", size,
                            alternative, "."));
  }
};

Matrix ReadMatrix(const std::string& path) {
  const std::string subject = "The covariance file '" + path + "'";
  RequireReadable(path, subject);
  const TextTable table(path, subject);
  const std::vector<std::size_t> columns = table.NumberColumns();
  return {subject, static_cast<int>(columns.size()), table.rows.size(), table.Numbers(columns)};
}

}  // namespace

std::vector<double> ReadCovariance(const std::string& path, int size) {
  const Matrix matrix = ReadMatrix(path);
  if (!matrix.IsSquare(size)) {
    matrix.Refuse(size, "");
  }
  return matrix.values;
}

std::vector<Mat3> ReadCovariances(const std::string& path, const PointList& set) {
  const Matrix matrix = ReadMatrix(path);
  const int size = set.dimension;
  const int triangle = size * (size + 1) / 2;
  const bool listed = (matrix.columns == triangle || matrix.columns == size * size) &&
                      (matrix.rows == 1 || matrix.rows == set.points.size());
  if (!matrix.IsSquare(size) && !listed) {
    matrix.Refuse(size, Concat(", or a row of ", triangle, " or ", size * size, " for each of the ", set.points.size(),
                               " points in '", set.name, "'"));
  }
  std::vector<Mat3> covariances(listed ? matrix.rows : 1);
  auto next = matrix.values.begin();
  for (Mat3& covariance : covariances) {
    for (int row = 0; row < size; ++row) {
      for (int column = 0; column < size; ++column) {
        covariance[row][column] = column < row && matrix.columns == triangle ? covariance[column][row] : *next++;
      }
    }
    covariance = set.unit * set.unit * covariance;
  }
  return covariances;
}

}  // namespace cudafilters::io
