#pragma once

namespace cudafilters::review {

/// page.html and page.js, which the build compiles in. The results go between the two.
extern const char* const kPageMarkup;
extern const char* const kPageScript;

}  // namespace cudafilters::review
