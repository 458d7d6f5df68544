#pragma once

#include "core/formats/image.h"
#include "core/formats/tiff_page.h"

namespace cudafilters::formats {

/// What the directories of a TIFF file say and ITK passes over: whether every page is whole, and the voxel size and the
/// axes of an ImageJ, OME or LSM stack.
class TiffStack {
 public:
  /// Throws `Damage` for a file that is cut short, and `InputError` for a stack that is not read.
  TiffStack(const std::string& path, const std::string& subject);

  const std::vector<TiffPage>& pages() const { return pages_; }

  /// Turns the pages that ITK read into slices, channels and volumes of the stated size.
  Image Arranged(Image pages) const;

 private:
  void ReadImageJ(const std::string& description, const std::array<double, 2>& resolution);
  void ReadOme(const std::string& description, double samples);

  std::string subject_;
  std::vector<TiffPage> pages_;
  std::string order_ = "CZT";      ///< From the axis that changes fastest.
  std::map<char, double> counts_;  ///< Empty for a plain TIFF file.
  std::array<double, 4> steps_{};  ///< Along x, y, z and time, or 0 where none is stated.
  Vec3 originVoxel_;
};

}  // namespace cudafilters::formats
