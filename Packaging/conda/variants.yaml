c_compiler: [gcc]
c_compiler_version: ['14']
cxx_compiler: [gxx]
cxx_compiler_version: ['14']
c_stdlib: [sysroot]
c_stdlib_version: ['2.28']
cuda_compiler: [cuda-nvcc]
# 'None' builds the host back end alone.
cuda_compiler_version: ['13.0']
