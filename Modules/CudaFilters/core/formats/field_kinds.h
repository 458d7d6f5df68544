#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "core/base/names.h"
#include "core/resampling/transform_chain.h"

// What the vectors of an image mean when it is given as a transform. `subject` opens an `InputError`.

namespace cudafilters::formats {

enum class FieldKind {
  Itk,               ///< Displacements from fixed to moving points, in LPS.
  Modelling,         ///< Slicer's displacements from moving to fixed points, in LPS. The transform is their inverse.
  RasDisplacements,  ///< NiftyReg's displacement fields.
  RasPositions,      ///< Where each fixed point goes: NiftyReg's and SPM's deformation fields.
};
inline std::vector<std::string> NamesOf(FieldKind /*tag*/) {
  return {"itk", "modelling", "ras displacements", "ras positions"};
}

/// Fields of a header, under the names that ITK's dictionary has for them.
using FieldMarks = std::map<std::string, std::string>;

constexpr std::size_t kFieldHeaderBytes = 1 << 16;

/// The marks in the first `kFieldHeaderBytes` of an uncompressed NIfTI or NRRD file. Any other file has none.
FieldMarks MarksOfField(std::string_view opening);

/// Refuses by name what holds no displacement or position for each voxel, such as a grid of control points.
FieldKind KindOfField(const FieldMarks& marks, const std::string& subject);

/// Refuses an image that is not one volume with a component for each of `dimension` axes.
void RequireFieldShape(int dimension, std::int64_t volumes, int components, const std::string& subject);

/// The field as displacements in LPS, or nothing if it holds those already. Refuses one whose values are plainly not of
/// the kind. The vectors are in host memory.
std::optional<TransformChain> AsDisplacements(const ImageView& field, FieldKind kind, const std::string& subject);

/// The grid for a field over `grid`. One slice gets two more, since ITK would read it as 2D and ANTs then ignore it.
Geometry GridOfField(Geometry grid);

}  // namespace cudafilters::formats
