#pragma once

namespace cudafilters::cli {

enum class ExitStatus { Done = 0, Failed = 1, BadInput = 2, Doubtful = 3 };

}  // namespace cudafilters::cli
