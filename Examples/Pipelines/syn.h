#pragma once

#include "Examples/Pipelines/pipelines.h"
#include "itkSyNImageRegistrationMethod.h"

namespace pipelines {

using SyN = itk::SyNImageRegistrationMethod<Image, Image>;

/// The method that `RegisterSyN` runs, ready for its update.
SyN::Pointer NewSyN(const Image& fixed, const Image& moving, const Settings& settings);

}  // namespace pipelines
