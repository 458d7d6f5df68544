#pragma once

#include "core/image/image_pair.h"
#include "core/image/masked_image.h"
#include "core/similarity/measure.h"

namespace cudafilters {

/// An `ImagePair`, checked and on the executor.
struct ResidentPair {
  /// `prefix` goes before "fixed image" and "moving image" in errors.
  ResidentPair(const Executor& executor, const ImagePair& images, const std::string& prefix = "")
      : fixed(executor, SameDimension(images).fixed, images.fixedMask, prefix + "fixed"),
        moving(executor, images.moving, images.movingMask, prefix + "moving") {}

  /// From the voxels of the fixed image to those of the moving one.
  Affine IndexMap(const Affine& linear) const {
    return moving.image().geometry().PhysicalToIndex() * linear * fixed.image().geometry().IndexToPhysical();
  }

  MaskedImage fixed;
  MaskedImage moving;

 private:
  static const ImagePair& SameDimension(const ImagePair& images) {
    if (images.fixed.geometry.dimension != images.moving.geometry.dimension) {
      throw InputError(Concat(Describe("The fixed image", images.fixed), " is ", images.fixed.geometry.dimension,
                              "D but ", Describe("the moving image", images.moving), " is ",
                              images.moving.geometry.dimension, "D; give two 2D images or two 3D images."));
    }
    return images;
  }
};

/// The maps of the fixed and of the moving intensities onto 0 to 1 that a measure asks for.
std::pair<IntensityMap, IntensityMap> IntensityMaps(const ResidentPair& pair, Intensities kind);

}  // namespace cudafilters
