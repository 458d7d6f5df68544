#include "core/formats/nifti_placement.h"

#include <iomanip>

#include "core/base/error.h"
#include "core/formats/fields.h"
#include "core/formats/text.h"

namespace cudafilters::formats {
namespace {

constexpr int kScannerCode = 1;
constexpr int kLastCode = 5;

Affine BetweenRasAndLps(double scale = 1) {
  return {Diagonal({{-scale, -scale, scale}}), {}};
}

bool IsFormSet(double code) {
  return code >= kScannerCode && code <= kLastCode;
}

Vec3 VoxelSize(const NiftiHeader& header) {
  Vec3 size;
  for (int axis = 0; axis < 3; ++axis) {
    const double stated = std::abs(header.pixdim[axis + 1]);
    size[axis] = stated > 0 && std::isfinite(stated) ? stated : 1;
  }
  return size;
}

Affine Sform(const NiftiHeader& header) {
  Affine map;
  for (std::size_t row = 0; row < 3; ++row) {
    std::copy_n(&header.srow[4 * row], 3, map.linear.rows[row].entries.begin());
    map.offset.entries[row] = header.srow[4 * row + 3];
  }
  return map;
}

Affine Qform(const NiftiHeader& header) {
  const Vec3 vector{header.quatern};
  // Under this, the scalar part of a half turn is only the rounding of the three floats.
  constexpr double kRounding = 3 * std::numeric_limits<float>::epsilon();
  const double rest = 1 - Dot(vector, vector);
  const Mat3 turn =
      rest < kRounding ? QuaternionRotation(Normalized(vector), 0) : QuaternionRotation(vector, std::sqrt(rest));
  return {turn * Diagonal(VoxelSize(header)) * Diagonal({{1, 1, header.pixdim[0] < 0 ? -1.0 : 1.0}}), {header.qoffset}};
}

// In RAS. Analyze's orientations after the first are rare, and as ITK has them.
Mat3 AnalyzeAxes(int orientation) {
  const Vec3 left{{-1, 0, 0}};
  const Vec3 front{{0, 1, 0}};
  const Vec3 up{{0, 0, 1}};
  const std::array<Mat3, 6> columns{{{{left, front, up}},
                                     {{left, up, front}},
                                     {{front, up, left}},
                                     {{left, -1 * front, up}},
                                     {{left, -1 * up, front}},
                                     {{front, up, -1 * left}}}};
  return Transposed(columns[orientation < 6 ? orientation : 0]);
}

Affine WithoutForm(const NiftiHeader& header, const Index3& size) {
  bool stated = header.spmOrigin != std::array<double, 3>{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto length = static_cast<double>(size[axis]);
    stated &= header.spmOrigin[axis] > -length && header.spmOrigin[axis] < 2 * length;
  }
  const Vec3 one{{1, 1, 1}};
  const Mat3 linear = AnalyzeAxes(header.analyzeOrientation) * Diagonal(VoxelSize(header));
  return {linear, -1 * (linear * (stated ? Vec3{header.spmOrigin} - one : 0.5 * (ToVec3(size) - one)))};
}

Mat3 UnitColumns(const Mat3& m) {
  return Transposed({{Normalized(Column(m, 0)), Normalized(Column(m, 1)), Normalized(Column(m, 2))}});
}

bool IsSquareToItk(const Mat3& linear) {
  const Mat3 error = UnitColumns(linear) * Transposed(UnitColumns(linear)) - Mat3{};
  return std::all_of(error.rows.begin(), error.rows.end(), [](const Vec3& row) {
    return std::max({std::abs(row[0]), std::abs(row[1]), std::abs(row[2])}) <= 1e-4;
  });
}

// The largest distance in millimetres between the places that two grids give a voxel.
double LargestShift(const Geometry& a, const Geometry& b) {
  double largest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Vec3 index;
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] = static_cast<double>((corner >> axis) % 2 * (a.size[axis] - 1));
    }
    largest = std::max(largest, Norm(a.IndexToPhysical()(index) - b.IndexToPhysical()(index)));
  }
  return largest;
}

double FinestSpacing(const Geometry& grid) {
  return *std::min_element(grid.spacing.entries.begin(), grid.spacing.entries.begin() + grid.dimension);
}

// ITK 5.4 takes a square sform only if it is the scanner's or the only form. Its spacing is always pixdim.
std::optional<Affine> ItkForm(const NiftiHeader& header) {
  const bool hasQform = IsFormSet(header.qformCode);
  Affine form{header.version == NiftiHeader::Version::Analyze ? AnalyzeAxes(header.analyzeOrientation)
                                                              : BetweenRasAndLps().linear,
              {}};
  if (IsFormSet(header.sformCode) && IsSquareToItk(Sform(header).linear) &&
      (!hasQform || header.sformCode == kScannerCode)) {
    form = Sform(header);
  } else if (hasQform) {
    form = Qform(header);
  } else if (IsFormSet(header.sformCode)) {
    return std::nullopt;
  }
  return Affine{UnitColumns(form.linear) * Diagonal(VoxelSize(header)), form.offset};
}

// The vector part of the unit quaternion whose scalar part is not negative (Shepperd, 1978).
Vec3 QuaternionOf(const Mat3& r) {
  const Vec3 skew{{r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]}};
  if (Trace(r) > 0) {
    return (0.5 / std::sqrt(1 + Trace(r))) * skew;
  }
  const int axis = r[0][0] >= std::max(r[1][1], r[2][2]) ? 0 : r[1][1] >= r[2][2] ? 1 : 2;
  Vec3 scaled = r[axis] + Column(r, axis);
  scaled[axis] += 1 - Trace(r);
  return ((skew[axis] < 0 ? -0.5 : 0.5) / std::sqrt(scaled[axis])) * scaled;
}

}  // namespace

double NiftiMillimetres(int units) {
  return units % 8 == 1 ? 1e3 : units % 8 == 3 ? 1e-3 : 1;
}

double NiftiSeconds(int units) {
  return units / 8 % 8 == 2 ? 1e-3 : units / 8 % 8 == 3 ? 1e-6 : 1;
}

Geometry GridInLps(const Affine& toRas, int units, const Index3& size, int dimension, const Vec3& nominal) {
  const double scale = NiftiMillimetres(units);
  const Affine map = BetweenRasAndLps(scale) * toRas;
  Mat3 axes = Transposed(map.linear);
  Geometry grid;
  grid.size = size;
  grid.origin = map.offset;
  const auto isLevel = [&](int axis) { return !(std::abs(axes[axis][2]) > 1e-4 * Norm(axes[axis])); };
  if (dimension == 2 && isLevel(0) && isLevel(1)) {
    grid.dimension = 2;
    axes[0][2] = axes[1][2] = grid.origin[2] = 0;
    axes[2] = {{0, 0, 1}};
  } else if (size[2] == 1 && !IsInvertible({Transposed(axes), {}})) {
    axes[2] = Normalized(Cross(axes[0], axes[1]));
  }
  for (int axis = 0; axis < grid.dimension; ++axis) {
    const double length = Norm(axes[axis]);
    grid.spacing[axis] = std::abs(scale * nominal[axis] - length) <= 5e-7 * length ? scale * nominal[axis] : length;
  }
  grid.direction = UnitColumns(Transposed(axes));
  return grid;
}

NiftiPlacement Place(const NiftiHeader& header, const Index3& size, int dimension, const std::string& path) {
  const int units = ToPixel<std::uint8_t>(NumberIn(FieldText(header.fields, "xyzt_units"), 0));
  const auto gridOf = [&](const Affine& form) { return GridInLps(form, units, size, dimension, VoxelSize(header)); };
  const bool hasQform = IsFormSet(header.qformCode);
  const bool bySform =
      IsFormSet(header.sformCode) && (!hasQform || IsInvertible(gridOf(Sform(header)).IndexToPhysical()));
  const Affine toRas = bySform ? Sform(header) : hasQform ? Qform(header) : WithoutForm(header, size);
  NiftiPlacement placed{gridOf(toRas), {}, {}};
  const double tolerance = 0.1 * FinestSpacing(placed.grid);
  if (bySform || hasQform) {
    const double code = bySform ? header.sformCode : header.qformCode;
    const bool agree = hasQform && LargestShift(placed.grid, gridOf(Qform(header))) <= tolerance;
    placed.codes = {{"sform_code", Spelled({code})}, {"qform_code", Spelled({agree ? header.qformCode : code})}};
    if (placed.grid.dimension == 2) {
      placed.codes[kPlane] =
          Spelled({NiftiMillimetres(units) * toRas.offset[2], NiftiMillimetres(units) * toRas.linear[2][2]});
    }
  }
  if (header.version == NiftiHeader::Version::Two) {
    return placed;
  }
  const std::string opening = Concat("'", path, "' ",
                                     bySform    ? "is placed by its sform, as in nibabel, FSL and SPM"
                                     : hasQform ? "is placed by its qform, as in nibabel"
                                                : "has no sform or qform, and is placed as in nibabel",
                                     "; ITK programs such as ANTs and Slicer ");
  if (const std::optional<Affine> form = ItkForm(header); !form) {
    placed.note = opening + "refuse it, since its axes are not at right angles.";
  } else if (const double shift = LargestShift(placed.grid, gridOf(*form)); shift > tolerance) {
    placed.note = Concat(opening, "put its voxels up to ", std::setprecision(3), shift, " mm from there.");
  }
  return placed;
}

void SetForms(NiftiHeader& header, const Geometry& grid, const Fields& codes) {
  Affine toRas = BetweenRasAndLps() * grid.IndexToPhysical();
  if (const std::vector<double> plane = NumbersIn(FieldText(codes, kPlane));
      grid.dimension == 2 && plane.size() == 2 && std::isfinite(plane[0] + plane[1])) {
    toRas.offset[2] = plane[0];
    toRas.linear[2][2] = plane[1] != 0 ? plane[1] : 1;
  }
  for (int row = 0; row < 3; ++row) {
    const auto first = header.srow.begin() + std::ptrdiff_t{4} * row;
    *std::copy_n(toRas.linear[row].entries.begin(), 3, first) = header.qoffset[row] = toRas.offset[row];
    header.pixdim[row + 1] = Norm(Column(toRas.linear, row));
  }
  header.pixdim[0] = Determinant(toRas.linear) < 0 ? -1 : 1;
  header.quatern =
      QuaternionOf(NearestRotation(UnitColumns(toRas.linear) * Diagonal({{1, 1, header.pixdim[0]}}))).entries;
  const auto codeOf = [&](const char* key, double otherwise) {
    const double code = NumberIn(FieldText(codes, key), 0);
    return IsFormSet(code) ? code : otherwise;
  };
  header.sformCode = codeOf("sform_code", codeOf("qform_code", kScannerCode));
  // Without a qform ITK refuses a sheared file, which is better than putting it a voxel or more out of place.
  const Geometry square = GridInLps(Qform(header), 0, grid.size, grid.dimension, {});
  const bool holds = IsSquareToItk(toRas.linear) || LargestShift(grid, square) < FinestSpacing(grid);
  header.qformCode = holds ? codeOf("qform_code", header.sformCode) : 0;
}

}  // namespace cudafilters::formats
