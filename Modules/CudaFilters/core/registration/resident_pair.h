#pragma once

#include "core/image/masked_image.h"
#include "core/registration/metric.h"

namespace cudafilters {

/// An `ImagePair`, checked and on the executor.
struct ResidentPair {
  ResidentPair(const Executor& executor, const ImagePair& images)
      : fixed(executor, SameDimension(images).fixed, images.fixedMask, "fixed"),
        moving(executor, images.moving, images.movingMask, "moving") {}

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

}  // namespace cudafilters
