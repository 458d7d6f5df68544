find_package(Threads REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Eigen3 REQUIRED)  # 3.4 or later. Asking for that version would rule out 5.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(CudaFiltersCore STATIC ${sources})
add_library(CudaFilters::Core ALIAS CudaFiltersCore)
cudafilters_configure_target(CudaFiltersCore)
cudafilters_compile_together(CudaFiltersCore)
set_target_properties(CudaFiltersCore PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE path)
  string(REGEX MATCH "^[^/]+" topic "${path}")
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${topic})
endforeach()
foreach(part IN ITEMS html js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS review/page.${part})
  file(READ review/page.${part} page_${part})
endforeach()
configure_file(review/page_text.cpp.in page_text.cpp @ONLY)
target_sources(CudaFiltersCore PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp")
target_include_directories(CudaFiltersCore PUBLIC "$<BUILD_INTERFACE:${CudaFilters_MODULE_DIR}>")
target_link_libraries(CudaFiltersCore PRIVATE Threads::Threads "$<BUILD_INTERFACE:nlohmann_json::nlohmann_json>")
# Not linked, so that a project that links core need not find it.
target_include_directories(CudaFiltersCore SYSTEM PRIVATE "$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_definitions(CudaFiltersCore
  PUBLIC "CUDAFILTERS_WITH_CUDA=$<IF:$<BOOL:${CudaFilters_USE_CUDA}>,true,false>"
  PRIVATE "CUDAFILTERS_VERSION=\"${PROJECT_VERSION}\"")
# Neither flag changes a result. Without them GCC will not turn a loop's conditions into vector selects.
target_compile_options(CudaFiltersCore PRIVATE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-fno-trapping-math;-fno-math-errno>")

if(CudaFilters_USE_CUDA)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
  target_sources(CudaFiltersCore PRIVATE ${kernels})
  # An exact quotient or root takes a branch, across which loads are not queued. The engine needs no last bit.
  list(FILTER kernels INCLUDE REGEX "/(deformable|similarity)/cuda/[^/]+$")
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "--prec-div=false;--prec-sqrt=false")
  target_link_libraries(CudaFiltersCore PRIVATE
    "$<BUILD_INTERFACE:CUDA::cudart_static>" "$<INSTALL_INTERFACE:CudaFilters::CudaRuntime>")
  # cuFFT, cuBLAS and cuSOLVER are not linked. They are loaded on first use, from here if the library path lacks them.
  set_source_files_properties(base/cuda/toolkit_library.cu PROPERTIES
    COMPILE_DEFINITIONS "CUDAFILTERS_TOOLKIT_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
  target_link_libraries(CudaFiltersCore PRIVATE ${CMAKE_DL_LIBS})
endif()
