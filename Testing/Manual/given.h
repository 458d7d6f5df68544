#pragma once

#include "itkCudaConvolutionImageFilter.h"
#include "itkCudaDiscreteGaussianImageFilter.h"
#include "itkCudaImageToHistogramFilter.h"
#include "itkCudaJointHistogramImageFilter.h"
#include "itkCudaLabelOverlapImageFilter.h"
#include "itkCudaMahalanobisDistanceImageFilter.h"
#include "itkCudaMotionCorrectionImageFilter.h"
#include "itkCudaPointSetRegistrationFilter.h"
#include "itkCudaResampleImageFilter.h"
#include "itkCudaSetIntersectionImageFilter.h"
#include "itkMesh.h"
#include "itkSimilarity3DTransform.h"

#if CUDAFILTERS_WITH_VTK
#include <vtkNew.h>
#include <vtkPolyData.h>
#include <vtkTransformPolyDataFilter.h>

#include "vtkCudaAlignmentTransform.h"
#endif

// What the manual's samples take for granted.

namespace given {

using Image = itk::Image<float, 3>;
using ImageType = Image;
using FixedImage = Image;
using MovingImage = Image;
using FloatImage = Image;
using DoubleImage = itk::Image<double, 3>;
using ShortImage = itk::Image<short, 3>;
using LabelImageType = ShortImage;
using MaskImageType = itk::Image<unsigned char, 3>;
using MeshType = itk::Mesh<float, 3>;

extern Image::Pointer image, kernel, fixed, moving, t1, t2;
extern MaskImageType::Pointer mask, masks, brain;
extern LabelImageType::Pointer automatic, manual;
extern itk::VectorImage<short, 3>::Pointer followUp, baseline;
extern itk::Image<short, 4>::Pointer series;
extern MeshType::Pointer model, scan;
extern itk::Transform<double, 3, 3>::Pointer transform;

extern itk::ResampleImageFilter<Image, Image>::Pointer resampler;
extern itk::CudaDiscreteGaussianImageFilter<Image>::Pointer smooth;
extern itk::CudaResampleImageFilter<Image, Image>::Pointer resample;
extern itk::CudaConvolutionImageFilter<Image>::Pointer convolve;

extern cudafilters::ImageView input, field, points;
extern cudafilters::MutableImageView output, values;
extern cudafilters::Affine affine;

#if CUDAFILTERS_WITH_VTK
extern vtkPolyData *source, *target;
extern vtkTransformPolyDataFilter* transformFilter;
#endif

}  // namespace given
