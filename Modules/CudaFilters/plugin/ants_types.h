#pragma once

namespace cudafilters::plugin {

/// Adds to the factory what ANTs instantiates for volumes beyond the factory's own list. Call it first, since the first
/// replacement of a class is the one that counts.
void AddAntsTypes();

}  // namespace cudafilters::plugin
