# ITK adds this folder itself when ITK_WRAP_PYTHON is on. See CudaFiltersInItkTree.cmake.
itk_wrap_module(CudaFilters)

set(WRAPPER_SUBMODULE_ORDER itkCudaExecution)
set(WRAPPER_SWIG_LIBRARY_FILES "${CMAKE_CURRENT_SOURCE_DIR}/cudafilters.i")
set(WRAPPER_LIBRARY_LINK_LIBRARIES CudaFilters ITKCommon)
itk_wrap_filter_dims(dimensions "2;3")

# A base class that passes methods on, and has no name of its own in Python.
macro(cudafilters_wrap_base type swig_name)
  itk_wrap_simple_type_swig_interface("${type}" "${swig_name}")
  itk_wrap_simple_type("${type}" "${swig_name}")
endmacro()

# Cuda<stock>[image, image] for each pixel type. The other arguments are the templates that stand between it and the
# stock class, from the stock class down.
macro(cudafilters_wrap_drop_in stock pixels)
  itk_wrap_class("itk::Cuda${stock}" POINTER)
  foreach(d IN LISTS dimensions)
    foreach(pixel IN ITEMS ${pixels})
      set(name "${ITKM_${pixel}${d}}${ITKM_${pixel}${d}}")
      set(images "${ITKT_${pixel}${d}}, ${ITKT_${pixel}${d}}")
      foreach(base IN ITEMS ${ARGN})
        cudafilters_wrap_base("itk::${base}< itk::${stock}< ${images} > >" "itk${base}${stock}${name}")
      endforeach()
      itk_wrap_template("${name}" "${images}")
    endforeach()
  endforeach()
  itk_end_wrap_class()
endmacro()

# As in IF for float, to which a dimension is added.
list(TRANSFORM WRAP_ITK_SCALAR PREPEND I OUTPUT_VARIABLE scalar_images)
list(TRANSFORM WRAP_ITK_REAL PREPEND I OUTPUT_VARIABLE real_images)
list(TRANSFORM WRAP_ITK_INT PREPEND I OUTPUT_VARIABLE integer_images)

itk_auto_load_and_end_wrap_submodules()

# The work is done in core, not in SWIG's output.
target_compile_options(CudaFiltersPython PRIVATE "${CudaFilters_QUICK_TO_COMPILE}")
set_target_properties(CudaFiltersPython PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)

get_directory_property(version DIRECTORY "${CudaFilters_BINARY_DIR}" DEFINITION PROJECT_VERSION)
configure_file(METADATA.in "${ITK_BINARY_DIR}/METADATA" @ONLY)
