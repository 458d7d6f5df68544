#include "io/surfaces/ply_file.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "core/image/pixel.h"
#include "io/text_cells.h"

namespace cudafilters::io {
namespace {

constexpr int kNoPlyType = -1;

// A `PixelType`.
int PlyType(const std::string& name) {
  using Type = PixelType;
  for (const auto& [old, sized, type] :
       {std::tuple("char", "int8", Type::Int8), std::tuple("uchar", "uint8", Type::UInt8),
        std::tuple("short", "int16", Type::Int16), std::tuple("ushort", "uint16", Type::UInt16),
        std::tuple("int", "int32", Type::Int32), std::tuple("uint", "uint32", Type::UInt32),
        std::tuple("float", "float32", Type::Float32), std::tuple("double", "float64", Type::Float64)}) {
    if (name == old || name == sized) {
      return static_cast<int>(type);
    }
  }
  return kNoPlyType;
}

}  // namespace

struct PlyFile::Property {
  int countType;  ///< Of a list.
  int type;
  int axis;  ///< -1 unless it is a coordinate of a vertex.
};

struct PlyFile::Element {
  bool vertex;
  double count;  ///< A damaged header can promise more than an integer holds.
  std::vector<Property> properties{};
};

PlyFile::PlyFile(std::string content) : bytes(std::move(content)) {
  std::vector<Element> elements;
  whole = ReadHeader(elements);
  for (const Element& element : elements) {
    for (double left = element.count; whole && left >= 1 && !element.properties.empty(); --left) {
      whole = ReadRow(element);
    }
  }
}

bool PlyFile::ReadHeader(std::vector<Element>& elements) {
  for (std::size_t end = 0; (end = bytes.find('\n', next_)) != std::string::npos;) {
    const std::size_t start = std::exchange(next_, end + 1);
    std::istringstream line(bytes.substr(start, end - start));
    std::string keyword;
    std::string word;
    line >> keyword >> word;
    if (keyword == "end_header") {
      return true;
    }
    if (keyword == "format") {
      text_ = word == "ascii";
      bigEndian_ = word == "binary_big_endian";
    } else if (keyword == "element") {
      line >> elements.emplace_back(Element{word == "vertex", 0}).count;
    } else if (keyword == "property" && !elements.empty()) {
      const bool list = word == "list";
      std::string countType;
      std::string name;
      if (list) {
        line >> countType >> word;
      }
      line >> name;
      const bool coordinate = elements.back().vertex && !list && (name == "x" || name == "y" || name == "z");
      const Property property{PlyType(countType), PlyType(word), coordinate ? name[0] - 'x' : -1};
      if (property.type == kNoPlyType || (list && property.countType == kNoPlyType)) {
        return false;
      }
      if (coordinate) {
        wide = wide || property.type != PlyType("float");
        types_.push_back({bytes.find(word, start), word.size(), property.axis});
      }
      elements.back().properties.push_back(property);
    }
  }
  return false;
}

bool PlyFile::ReadRow(const Element& element) {
  Vec3 point;
  for (const Property& property : element.properties) {
    double count = 1;
    if (property.countType != kNoPlyType && !ReadValue(property.countType, count)) {
      return false;
    }
    const std::size_t start = next_;
    double value = 0;
    for (; count >= 1; --count) {
      if (!ReadValue(property.type, value)) {
        return false;
      }
    }
    if (property.axis >= 0) {
      point[property.axis] = value;
      values_.push_back({start, next_ - start, property.axis});
    }
  }
  if (element.vertex) {
    points.push_back(point);
  }
  return true;
}

bool PlyFile::ReadValue(int type, double& value) {
  if (text_) {
    constexpr const char* kSpaces = " \t\r\n";
    const std::size_t start = std::min(bytes.find_first_not_of(kSpaces, next_), bytes.size());
    next_ = std::min(bytes.find_first_of(kSpaces, start), bytes.size());
    const std::optional<double> parsed = Dialect{}.Parse(bytes.substr(start, next_ - start));
    value = parsed.value_or(0);
    return parsed.has_value();
  }
  return VisitPixelType(static_cast<PixelType>(type), [&](auto stored) {
    if (bytes.size() - next_ < sizeof(stored)) {
      return false;
    }
    std::string part = bytes.substr(std::exchange(next_, next_ + sizeof(stored)), sizeof(stored));
    if (bigEndian_) {
      std::reverse(part.begin(), part.end());
    }
    std::memcpy(&stored, part.data(), sizeof(stored));
    value = static_cast<double>(stored);
    return true;
  });
}

std::string PlyFile::WithDoubles(const std::vector<Vec3>& moved) const {
  std::string file;
  std::size_t copied = 0;
  const auto replace = [&](const Span& span, const std::string& part) {
    file.append(bytes, copied, span.at - copied).append(part);
    copied = span.at + span.length;
  };
  for (const Span& type : types_) {
    replace(type, "double");
  }
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const double value = moved.at(i / types_.size())[values_[i].axis];
    std::string part(reinterpret_cast<const char*>(&value), sizeof(value));
    if (bigEndian_) {
      std::reverse(part.begin(), part.end());
    }
    replace(values_[i], part);
  }
  return file.append(bytes, copied);
}

PlyFile ReadPly(const std::string& path) {
  return PlyFile(Concat(std::ifstream(path, std::ios::binary).rdbuf()));
}

}  // namespace cudafilters::io
