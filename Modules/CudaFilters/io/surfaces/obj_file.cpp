#include "io/surfaces/obj_file.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"
#include "core/formats/text.h"
#include "io/text_cells.h"

namespace cudafilters::io {
namespace {

constexpr Dialect kWords{' '};

Cells WordsOf(const std::string& line) {
  return kWords.Split(line.substr(0, line.find('#')));
}

// Counts from 1, or if negative back from the last so far. Anything else gives a negative index.
std::int64_t ToIndex(const char* text, std::size_t known) {
  const std::int64_t number = std::strtoll(text, nullptr, 10);
  return number < 0 ? static_cast<std::int64_t>(known) + number : number - 1;
}

}  // namespace

ObjFile::ObjFile(const std::string& path, const std::string& subject) {
  std::istringstream text(formats::ReadTextFile(path, subject));
  std::int64_t number = 0;
  for (std::string line; ++number, std::getline(text, line); lines.push_back(line)) {
    for (std::string more; !line.empty() && line.back() == '\\' && line[0] != '#' && std::getline(text, more);
         ++number) {
      line.replace(line.size() - 1, 1, " " + more);
    }
    const Cells words = WordsOf(line);
    // Nothing in the format counts its lines, but programs end the last one. A short file may have been typed.
    constexpr std::int64_t kMostTyped = 30;
    if (text.eof() && number > kMostTyped && !words[0].empty()) {
      RefuseUnendedLine(number, subject);
    }
    if (words[0] == "v" || words[0] == "vn") {
      Vec3& vector = (words[0] == "v" ? points : normals).emplace_back();
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto value = axis + 1 < words.size() ? kWords.Parse(words[axis + 1]) : std::nullopt;
        if (words[0] == "v" ? !value || !std::isfinite(*value) : words.size() < 4) {
          throw InputError(Concat(subject, " has a coordinate on line ", number,
                                  " that is NaN, infinite or missing; correct or remove that point."));
        }
        vector.entries[axis] = value.value_or(0);
      }
    } else if (words[0] == "f") {
      std::vector<Corner>& face = faces.emplace_back();
      for (auto word = words.begin() + 1; word != words.end(); ++word) {
        const bool hasNormal = std::count(word->begin(), word->end(), '/') == 2;
        face.push_back({ToIndex(word->c_str(), points.size()),
                        hasNormal ? ToIndex(word->c_str() + word->rfind('/') + 1, normals.size()) : -1});
      }
    }
  }
  const auto exists = [&](const Corner& corner) { return static_cast<std::size_t>(corner.point) < points.size(); };
  for (std::size_t i = 0; i < faces.size(); ++i) {
    if (!std::all_of(faces[i].begin(), faces[i].end(), exists)) {
      throw InputError(Concat(subject, " is damaged: face ", i + 1,
                              " names a vertex that it lacks; save it again from the program that made it."));
    }
  }
}

bool ObjFile::HasPointNormals() const {
  const auto own = [](const Corner& corner) { return corner.normal < 0 || corner.normal == corner.point; };
  return normals.size() == points.size() && std::all_of(faces.begin(), faces.end(), [&](const auto& face) {
           return std::all_of(face.begin(), face.end(), own);
         });
}

std::string ObjFile::Text(const std::vector<Vec3>& moved, std::vector<Vec3> movedNormals) const {
  if (movedNormals.empty()) {
    movedNormals.resize(normals.size());
    for (const std::vector<Corner>& face : faces) {
      Vec3 area;
      for (std::size_t i = 2; i < face.size(); ++i) {
        const Vec3& apex = moved[face[0].point];
        area = area + Cross(moved[face[i - 1].point] - apex, moved[face[i].point] - apex);
      }
      for (const Corner& corner : face) {
        if (static_cast<std::size_t>(corner.normal) < normals.size()) {
          movedNormals[corner.normal] = movedNormals[corner.normal] + area;
        }
      }
    }
    std::transform(movedNormals.begin(), movedNormals.end(), normals.begin(), movedNormals.begin(),
                   [](const Vec3& sum, const Vec3& old) { return Norm(sum) > 0 ? Normalized(sum) : old; });
  }
  auto point = moved.cbegin();
  auto normal = movedNormals.cbegin();
  std::string text;
  for (const std::string& line : lines) {
    if (Cells words = WordsOf(line); words[0] == "v" || words[0] == "vn") {
      const Vec3& vector = words[0] == "v" ? *point++ : *normal++;
      for (int axis = 0; axis < 3; ++axis) {
        words[axis + 1] = kWords.Spell(vector[axis]);
      }
      text += kWords.Join(words);
    } else {
      text += line + "\n";
    }
  }
  return text;
}

}  // namespace cudafilters::io
