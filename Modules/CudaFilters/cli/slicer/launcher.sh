#!/bin/sh
# Starts the CudaFilters module whose name this file has.
set -eu
module=$(readlink -f -- "$0")
programs=${module%/*}/lib

for argument in "$@"; do
  if [ "$argument" = --xml ]; then
    exec cat -- "$module.xml"
  fi
done

# Slicer's paths lead to its own ITK, VTK and C++ runtime. The rest of the library path stays, for the GPU's driver.
unset ITK_AUTOLOAD_PATH
export LD_LIBRARY_PATH="$programs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$programs/cudafilters_slicer" "$module.xml" "$@"
