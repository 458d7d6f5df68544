#pragma once

#include "core/metrics/image_metric.h"

// ITK's symmetric normalisation (Avants et al. 2008). Two fields take the fixed and the moving image towards a middle.
// An iteration warps both images there, and for each field smooths the metric's forces, scales them, composes them
// with it, and inverts the result twice. Every field is dense and in host memory, and has a float or a double component
// for each axis.

namespace cudafilters {

struct SynSmoothing {
  std::array<std::vector<double>, 3> kernels{{{1}, {1}, {1}}};  ///< For x, y and z; symmetric and of odd length.
  double smoothedShare = 1;                                     ///< The rest of the result is the input.
  bool zeroFaces = true;
};

/// The images of one metric. Masks have unsigned char pixels, of which any but 0 is inside.
struct SynPair {
  std::array<MetricImage, 2> images;  ///< Fixed and moving, both float or both double.
  std::array<std::optional<MetricImage>, 2> masks;
};

struct SynLevel {
  std::vector<SynPair> pairs;
  std::array<TransformChain, 2> transforms;  ///< From the virtual domain to the fixed and to the moving images.
};

struct SynStep {
  std::vector<ImageMetricSettings> metrics;  ///< One for each pair. Mattes' ranges are measured anew.
  std::vector<double> weights;               ///< Of several metrics, whose forces are first brought to one size.
  Vec3 axisWeights{{1, 1, 1}};
  SynSmoothing update;
  std::optional<SynSmoothing> total{};
  double length = 0.25;   ///< Of the update's longest vector, in voxels.
  bool opposite = false;  ///< Moves the two fields by the difference of their updates, in opposite directions.
};

/// Keeps the fields and a level's images on a back end between iterations.
class Syn {
 public:
  /// Fixed to middle and its inverse, then moving to middle and its inverse. They share one grid and one type.
  using Fields = std::array<ImageView, 4>;

  explicit Syn(const Context& context = {});
  ~Syn();
  Syn(const Syn&) = delete;
  Syn& operator=(const Syn&) = delete;

  Backend backend() const;
  /// The fields' grid, which is the virtual domain.
  const Geometry& grid() const;

  void SetFields(const Fields& fields);
  void CopyField(int which, const MutableImageView& output) const;
  /// Interpolates the fields on another grid. If that does not fit, they stay as they were.
  void Regrid(const Geometry& grid);

  /// The host back end reads the images in place, so they have to outlive the level.
  void SetLevel(const SynLevel& level);
  /// Each metric's result before the step: for the fixed field, and for the moving one. After `OutOfDeviceMemory` the
  /// fields are as they were.
  std::vector<std::array<MetricResult, 2>> Iterate(const SynStep& step);
  /// Frees all but the fields.
  void EndLevel();

  /// The whole deformation from fixed to moving points, and its inverse.
  void Compose(const MutableImageView& forward, const MutableImageView& inverse) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Whether two grids have the same voxels, within a millionth of one.
bool IsSameSynGrid(const Geometry& a, const Geometry& b);

// Two steps by themselves, for a loop that stays in ITK. A call's fields share one grid and one type.

/// With `longest`, it scales the result so that its longest vector has that many voxels.
void SmoothSynField(const ImageView& field, const MutableImageView& output, const SynSmoothing& settings,
                    std::optional<double> longest, const Context& context = {});

void InvertSynField(const ImageView& field, const std::optional<ImageView>& estimate, const MutableImageView& output,
                    const Context& context = {});

}  // namespace cudafilters
