#include "Testing/Benchmarks/table.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "io/image_writer.h"

namespace cudafilters {

void Table::Note(const std::string& name, double value, const char* unit) {
  Add({group_, name, value, unit});
}

void Table::AtMost(const std::string& name, double value, const char* unit, double limit,
                   const std::optional<Floor>& floor) {
  Add({group_, name, value, unit, Target{"at most", limit, value <= limit}, {}, floor});
}

void Table::AtLeast(const std::string& name, double value, const char* unit, double limit) {
  Add({group_, name, value, unit, Target{"at least", limit, value >= limit}});
}

void Table::Faster(const std::string& name, double value, const char* unit, const Peer& peer, double ratio,
                   const std::optional<Floor>& floor) {
  Add({group_, name, value, unit, Target{"ratio", ratio, peer.value >= ratio * value}, peer, floor});
}

int Table::ShortRows() const {
  return static_cast<int>(
      std::count_if(rows_.begin(), rows_.end(), [](const Row& row) { return row.target && !row.target->met; }));
}

void Table::Add(const Row& row) {
  rows_.push_back(row);
  std::printf("%-54s %9.4g %-3s", row.name.c_str(), row.value, row.unit.c_str());
  if (row.peer) {
    std::printf(" %7.2fx %s (%.4g, %s);", row.peer->value / row.value, row.peer->name.c_str(), row.peer->value,
                row.peer->measured ? "measured" : "stated");
  }
  if (row.floor) {
    std::printf(" floor %.3g ms (%s);", row.floor->milliseconds, row.floor->limit.c_str());
  }
  if (row.target) {
    std::printf(" target: %s %.4g, %s", row.target->kind, row.target->value, row.target->met ? "met" : "SHORT");
  }
  std::printf("\n");
  std::fflush(stdout);
}

void Table::WriteJson(const std::string& machine, const std::filesystem::path& path) const {
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const Row& row : rows_) {
    nlohmann::ordered_json entry{{"group", row.group}, {"name", row.name}, {"value", row.value}, {"unit", row.unit}};
    if (row.target) {
      entry["target"] = {{"kind", row.target->kind}, {"value", row.target->value}, {"met", row.target->met}};
    }
    if (row.peer) {
      entry["peer"] = {{"name", row.peer->name}, {"value", row.peer->value}, {"measured", row.peer->measured}};
    }
    if (row.floor) {
      entry["floor"] = {{"milliseconds", row.floor->milliseconds}, {"limit", row.floor->limit}};
    }
    rows.push_back(entry);
  }
  io::WriteText(nlohmann::ordered_json{{"version", 1}, {"machine", machine}, {"rows", rows}}.dump(1), path);
}

}  // namespace cudafilters
