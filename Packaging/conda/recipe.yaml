# For rattler-build. The command, and the plug-in for ITK programs, on conda-forge's own shared ITK.
schema_version: 1

package:
  name: cudafilters
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - >-
      cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" --preset release
      -DCudaFilters_BUNDLE_LIBRARIES=OFF -DCudaFilters_USE_VTK=OFF
      -DCudaFilters_FONT="$PREFIX/fonts/OpenSans-Regular.ttf"
      ${{ "-DCudaFilters_USE_CUDA=OFF" if cuda_compiler_version == "None" else "" }}
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --component Runtime --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - if: cuda_compiler_version != "None"
      then: ${{ compiler('cuda') }}
    - cmake
    - ninja
  host:
    - libitk-devel 5.4.*
    - cli11
    - eigen
    - font-ttf-opensans
    - freetype
    - hdf5
    - isa-l
    - libjpeg-turbo
    - libpng
    - nlohmann_json
    - zlib
    - if: cuda_compiler_version != "None"
      then:
        - cuda-version ${{ cuda_compiler_version }}.*
        - cuda-cudart-static
        - libcublas-dev
        - libcufft-dev
        - libcusolver-dev
  run:
    # The plug-in declines a program on any other release of ITK.
    - ${{ pin_compatible('libitk', lower_bound='x.x.x', upper_bound='x.x.x') }}
  # These are loaded on first use, so they are the user's choice.
  ignore_run_exports:
    from_package: [libcublas-dev, libcufft-dev, libcusolver-dev]

tests:
  - package_contents:
      bin: [cudafilters]
      files: [lib/cudafilters/plugin/*]
  - script:
      - cudafilters info
      - printf '0,0,0\n9,0,0\n0,7,0\n0,0,5\n' >points.csv
      - cudafilters align points.csv points.csv --paired -o aligned

about:
  summary: Medical image registration on NVIDIA GPUs
  license: Apache-2.0
  license_file: LICENSE
