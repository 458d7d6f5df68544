#include "core/formats/dicom_elements.h"

#include <fstream>
#include <optional>
#include <sstream>

#include "core/base/error.h"
#include "core/formats/text.h"

namespace cudafilters::formats::dicom {
namespace {

constexpr std::uint64_t kPreamble = 128;
constexpr std::uint32_t kMetaGroup = 0x0002;
constexpr std::uint32_t kIdentifyingGroup = 0x0008;
constexpr std::uint32_t kItemGroup = 0xFFFE;
constexpr std::uint32_t kUndefinedLength = 0xFFFFFFFF;

// The sequences that we look into. A file in the implicit syntax does not mark them as such.
bool IsKnownSequence(std::uint32_t tag) {
  constexpr std::array kSequences{kRegions,        kGradientGroup,    kTimingGroup,         kEchoGroup,
                                  kDiffusionGroup, kMrFrameTypeGroup, kCtFrameTypeGroup,    kContentGroup,
                                  kPositionGroup,  kOrientationGroup, kVolumePositionGroup, kVolumeOrientationGroup,
                                  kModalityTable,  kMeasuresGroup,    kRescaleGroup,        kDetectors,
                                  kSharedGroups,   kFrameGroups};
  return std::find(kSequences.begin(), kSequences.end(), tag) != kSequences.end();
}

struct Opening {
  std::uint32_t tag;
  std::string kind;  // Its value representation, if the file states it.
  std::uint32_t length;

  std::uint32_t Group() const { return tag >> 16U; }
};

struct Coding {
  bool implicit = false;
  bool bigEndian = false;
};

class Parser {
 public:
  Parser(std::istream& stream, std::uint64_t size) : stream_(stream), size_(size) {}

  // Moves to the first element. A file without a preamble opens with a short element, and then its neighbour.
  bool FindStart() {
    constexpr std::uint32_t kLongestUid = 64;
    if (size_ >= kPreamble + 4 && Take(kPreamble + 4).substr(kPreamble) == "DICM") {
      return true;
    }
    try {
      MoveTo(0);
      const Opening first = Open({});
      if ((first.Group() != kMetaGroup && first.Group() != kIdentifyingGroup) || first.length > kLongestUid) {
        return false;
      }
      Skip(first.length);
      const Opening second = Open({});
      MoveTo(0);
      return second.Group() == first.Group() && second.tag > first.tag;
    } catch (const Damage&) {
      return false;
    }
  }

  void ReadMeta(DataSet& data) {
    for (;;) {
      const auto group = ValueAt<std::uint16_t>(Take(2), 0);
      MoveTo(at_ - 2);
      if (group != kMetaGroup) {
        return;
      }
      ReadValue(Open({}), {}, data, 0);
    }
  }

  void ReadBody(Coding coding, Parsed& file) {
    file.data.bigEndian = coding.bigEndian;
    while (at_ < size_) {
      const Opening opening = Open(coding);
      if (opening.tag >= kFloatPixels && opening.tag <= kPixelData) {
        file.pixelTag = opening.tag;
        file.pixelsAreWords = opening.kind == "OW";
        file.pixelOffset = at_;
        file.fragments = SkipPixels(opening);
        file.pixelBytes = at_ - file.pixelOffset;
        return;
      }
      ReadValue(opening, coding, file.data, 0);
    }
  }

  std::string Rest() { return Take(size_ - at_); }

 private:
  void Claim(std::uint64_t count) {
    if (count > size_ - at_) {
      throw Damage();
    }
    at_ += count;
  }

  std::string Take(std::uint64_t count) {
    Claim(count);
    std::string bytes(count, '\0');
    stream_.read(bytes.data(), static_cast<std::streamsize>(count));
    return bytes;
  }

  void MoveTo(std::uint64_t place) { stream_.seekg(static_cast<std::streamoff>(at_ = place)); }

  void Skip(std::uint64_t count) {
    Claim(count);
    // Seeking empties the stream's buffer.
    count < 4096 ? static_cast<void>(stream_.ignore(static_cast<std::streamsize>(count))) : MoveTo(at_);
  }

  // Writers mix elements that state their kind with ones that do not, so two capitals count unless all are implicit.
  Opening Open(Coding coding) {
    const std::string bytes = Take(8);
    const std::uint32_t group = ValueAt<std::uint16_t>(bytes, 0, coding.bigEndian);
    Opening opening{group << 16U | ValueAt<std::uint16_t>(bytes, 2, coding.bigEndian), "",
                    ValueAt<std::uint32_t>(bytes, 4, coding.bigEndian)};
    const std::string kind = bytes.substr(4, 2);
    if (!coding.implicit && group != kItemGroup &&
        kind.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos) {
      opening.kind = kind;
      opening.length = Contains("OB OD OF OL OV OW SQ SV UC UN UR UT UV", kind)
                           ? ValueAt<std::uint32_t>(Take(4), 0, coding.bigEndian)
                           : ValueAt<std::uint16_t>(bytes, 6, coding.bigEndian);
    }
    return opening;
  }

  // Returns the number of fragments.
  std::int64_t SkipPixels(const Opening& opening) {
    if (opening.length != kUndefinedLength) {
      Skip(opening.length);
      return 0;
    }
    std::int64_t fragments = 0;
    for (Opening item = Open({}); item.tag != kSequenceEnd; item = Open({}), ++fragments) {
      Skip(item.length);
    }
    return fragments;
  }

  void ReadValue(const Opening& opening, Coding coding, DataSet& data, int depth) {
    constexpr std::uint32_t kLongestPrivate = 64;
    constexpr std::uint32_t kLongestTable = 1U << 18U;
    const bool isPrivate = opening.Group() % 2 == 1;
    if (opening.tag == kPixelData) {  // Of an icon.
      SkipPixels(opening);
    } else if (opening.length == kUndefinedLength || IsKnownSequence(opening.tag) ||
               (opening.kind == "SQ" && !isPrivate)) {
      std::vector<DataSet> items = ReadItems(opening, opening.kind == "UN" ? Coding{true, false} : coding, depth + 1);
      if (IsKnownSequence(opening.tag)) {
        data.elements[opening.tag].items = std::move(items);
      }
    } else if (opening.length <= (isPrivate ? kLongestPrivate : kLongestTable)) {
      data.elements[opening.tag].bytes = Take(opening.length);
    } else {
      Skip(opening.length);
    }
  }

  std::vector<DataSet> ReadItems(const Opening& sequence, Coding coding, int depth) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) {
      throw Damage("its sequences never close");
    }
    const auto endOf = [&](const Opening& opening) {
      return opening.length == kUndefinedLength ? UINT64_MAX : at_ + opening.length;
    };
    std::vector<DataSet> items;
    for (const std::uint64_t end = endOf(sequence); at_ < end;) {
      const Opening item = Open(coding);
      if (item.tag == kSequenceEnd) {
        break;
      }
      if (item.tag != kItem) {
        throw Damage("a sequence holds something other than items");
      }
      DataSet& data = items.emplace_back();
      data.bigEndian = coding.bigEndian;
      for (const std::uint64_t itemEnd = endOf(item); at_ < itemEnd;) {
        const Opening opening = Open(coding);
        if (opening.tag == kItemEnd) {
          break;
        }
        ReadValue(opening, coding, data, depth);
      }
    }
    return items;
  }

  std::istream& stream_;
  std::uint64_t size_;
  std::uint64_t at_ = 0;
};

}  // namespace

std::string_view DataSet::Bytes(std::uint32_t tag) const {
  const auto found = elements.find(tag);
  return found != elements.end() ? found->second.bytes : std::string_view();
}

std::string DataSet::Text(std::uint32_t tag) const {
  std::string text = Stripped(Bytes(tag));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

std::vector<double> DataSet::Numbers(std::uint32_t tag) const {
  return Bytes(tag).empty() ? std::vector<double>() : NumbersIn(Text(tag));
}

double DataSet::Number(std::uint32_t tag, double otherwise) const {
  return NumberIn(Text(tag), otherwise);
}

int DataSet::Short(std::uint32_t tag, int otherwise) const {
  return Bytes(tag).size() < 2 ? otherwise : ValueAt<std::uint16_t>(Bytes(tag), 0, bigEndian);
}

const std::vector<DataSet>& DataSet::Items(std::uint32_t tag) const {
  static const std::vector<DataSet> kNone;
  const auto found = elements.find(tag);
  return found != elements.end() ? found->second.items : kNone;
}

const DataSet& DataSet::Item(std::uint32_t tag) const {
  static const DataSet kEmpty;
  return Items(tag).empty() ? kEmpty : Items(tag).front();
}

Parsed Parse(const std::string& path, const Decoders& decoders) {
  std::ifstream stream(path, std::ios::binary);
  Parser parser(stream, std::filesystem::file_size(path));
  if (!parser.FindStart()) {
    if (std::filesystem::file_size(path) < kPreamble + 4) {
      throw Damage();
    }
    throw InputError("The file '" + path + "' is named as DICOM but does not open as DICOM does; export it again, or " +
                     "give it the extension of its format.");
  }
  Parsed file;
  parser.ReadMeta(file.data);
  file.syntax = file.data.Text(kTransferSyntax);
  if (file.syntax == "1.2.840.10008.1.2.1.99") {
    file.inflated = decoders.Inflate(parser.Rest());
    std::istringstream inflated(file.inflated);
    Parser(inflated, file.inflated.size()).ReadBody({}, file);
  } else {
    parser.ReadBody({file.syntax == "1.2.840.10008.1.2", file.syntax == "1.2.840.10008.1.2.2"}, file);
  }
  return file;
}

}  // namespace cudafilters::formats::dicom

namespace cudafilters::formats {

bool IsDicom(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return false;
  }
  std::ifstream stream(path, std::ios::binary);
  return stream && dicom::Parser(stream, std::filesystem::file_size(path)).FindStart();
}

}  // namespace cudafilters::formats
