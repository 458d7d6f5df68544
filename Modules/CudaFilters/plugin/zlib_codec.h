#pragma once

#include "io/deflate.h"

namespace cudafilters::plugin {

/// The plug-in compresses by zlib, since it can count on no library that the program's ITK lacks.
io::Codec ZlibCodec(bool forField);

}  // namespace cudafilters::plugin
