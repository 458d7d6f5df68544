// A builder's state as bytes, for a later run or for another machine.

#include <cstring>
#include <random>

#include "core/base/launch.h"
#include "core/formats/files.h"
#include "core/report/json.h"
#include "core/report/outputs.h"
#include "core/template/state.h"
#include "core/template/template_kernels.h"

namespace cudafilters {
namespace {

using report::Json;

constexpr int kCheckpointVersion = 1;

Json Stored(const Affine& map) {
  return {map.linear[0].entries, map.linear[1].entries, map.linear[2].entries, map.offset.entries};
}

Affine StoredMap(const Json& rows) {
  const auto row = [&](int which) { return Vec3{rows.at(which).get<std::array<double, 3>>()}; };
  return {{{row(0), row(1), row(2)}}, row(3)};
}

Json Stored(const Geometry& grid) {
  return {grid.dimension, grid.size, grid.spacing.entries,
          Stored(Affine{grid.direction, grid.IndexToPhysical().offset})};
}

Geometry StoredGrid(const Json& parts) {
  const Affine place = StoredMap(parts.at(3));
  return {parts.at(0), parts.at(1), {}, {parts.at(2).get<std::array<double, 3>>()}, place.offset, place.linear};
}

Json Stored(const Buffer<float>& buffer) {
  std::vector<std::uint8_t> bytes(buffer.bytes());
  buffer.CopyTo(reinterpret_cast<float*>(bytes.data()));
  return Json::binary(std::move(bytes));
}

Buffer<float> StoredBuffer(const Executor& executor, const Json& stored) {
  Buffer<float> buffer(executor, stored.get_binary().size() / sizeof(float));
  buffer.CopyFrom(reinterpret_cast<const float*>(stored.get_binary().data()));
  return buffer;
}

// What a state has to share with the builder that takes it.
Json KeyOf(const std::vector<Member>& members, const std::vector<std::size_t>& order,
           const std::vector<std::string>& folders, const TemplateSettings& settings) {
  Json key = {kCheckpointVersion, Version(), settings.rounds, settings.registration.search};
  VisitSettings(settings.registration, [&](const char* /*name*/, const auto& value, const char* /*help*/) {
    if constexpr (std::is_scalar_v<std::decay_t<decltype(value)>>) {
      key.push_back(value);
    }
  });
  for (const std::size_t i : order) {
    key.push_back(
        {members[i].fingerprint, Stored(members[i].geometry), Json::binary({folders[i].begin(), folders[i].end()})});
  }
  return key;
}

}  // namespace

std::string TemplateBuilder::State::Encode(bool withTemplate, bool withSums) const {
  Json standings = Json::array();
  for (const std::size_t i : order) {
    const averaging::Standing& one = ledger.standings[i];
    standings.push_back({Stored(one.start), Stored(one.found), one.doubts, one.structure, one.visited});
  }
  Json all{{"version", kCheckpointVersion},
           {"key", KeyOf(members, order, folders, settings)},
           {"step", {ledger.pass, ledger.attempt, ledger.round, ledger.trustAll}},
           {"grid", Stored(ledger.grid)},
           {"mean_pose", Stored(ledger.meanPose)},
           {"shifts", ledger.shifts},
           {"seconds", ledger.seconds},
           {"standings", standings}};
  if (withTemplate || ledger.pass == averaging::Pass::Poses) {
    all["template_grid"] = Stored(current.geometry);
    all["template"] = Stored(current.voxels);
    all["drift"] = Stored(drift);
  }
  if (withSums) {
    all["sums"] = Stored(sums);
    all["counts"] = Stored(counts);
    all["warps"] = Stored(warps);
  }
  std::string bytes;
  Json::to_cbor(all, bytes);
  return bytes;
}

bool TemplateBuilder::State::Decode(const std::string& bytes, bool merging) {
  const Json all = Json::from_cbor(bytes, true, false);
  if (!all.contains("key") || all["key"] != KeyOf(members, order, folders, settings)) {
    return false;
  }
  const Json& step = all.at("step");
  if (!merging) {
    ledger = {step.at(0),
              step.at(1),
              step.at(2),
              step.at(3),
              StoredGrid(all.at("grid")),
              StoredMap(all.at("mean_pose")),
              all.at("shifts"),
              std::vector<averaging::Standing>(members.size()),
              all.at("seconds")};
    StartPass();
  } else if (step != Json{ledger.pass, ledger.attempt, ledger.round, ledger.trustAll}) {
    return false;
  }
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    if (const Json& one = all.at("standings").at(rank); !merging || one.at(4)) {
      ledger.standings[order[rank]] = {StoredMap(one.at(0)), StoredMap(one.at(1)), one.at(2), one.at(3), one.at(4)};
    }
  }
  if (all.contains("template")) {
    current.geometry = StoredGrid(all.at("template_grid"));
    current.voxels = StoredBuffer(executor, all.at("template"));
    drift = StoredBuffer(executor, all.at("drift"));
    if (ledger.pass == averaging::Pass::Results) {
      FindCorrection();
    }
  }
  for (const auto& [name, total] :
       {std::pair("sums", &sums), std::pair("counts", &counts), std::pair("warps", &warps)}) {
    if (all.contains(name) && total->size() > 0) {
      const Buffer<float> part = StoredBuffer(executor, all.at(name));
      ForEach(executor, static_cast<std::int64_t>(std::min(part.size(), total->size())),
              averaging::AddScaled{part.data(), 1, total->data(), nullptr});
    }
  }
  executor.Wait();
  return true;
}

std::string TemplateBuilder::Task() const {
  return state_->Encode(true, false);
}

void TemplateBuilder::TakeTask(const std::string& task) {
  if (!state_->Decode(task, false)) {
    throw Error("A worker was given the task of another template; install the same cudafilters on every machine.");
  }
}

std::string TemplateBuilder::Share() const {
  return state_->Encode(false, true);
}

void TemplateBuilder::Merge(const std::string& share) {
  if (!state_->Decode(share, true)) {
    throw Error("A worker gave a share of another template; install the same cudafilters on every machine.");
  }
  const double seconds = state_->clock.Lap();
  state_->ledger.seconds += seconds;
  state_->unsavedSeconds += seconds;
}

bool TemplateBuilder::CheckpointIsDue() const {
  constexpr double kSecondsBetween = 30;
  return state_->unsavedSeconds > kSecondsBetween;
}

void TemplateBuilder::WriteCheckpoint(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const fs::path staging = folder / Concat(".cudafilters-", std::hex, std::random_device()());
  std::error_code failure;
  try {
    fs::create_directories(staging);
    formats::WriteBytes(staging / outputs::kCheckpoint, {state_->Encode(true, true)});
    outputs::PublishFiles(staging);
  } catch (const std::system_error& error) {
    failure = error.code();
  }
  std::error_code ignored;
  fs::remove_all(staging, ignored);
  if (failure) {
    throw Error(Concat("The work so far could not be saved in '", folder.string(), "' (", failure.message(),
                       "); check that the disk has room."));
  }
  state_->unsavedSeconds = 0;
}

bool TemplateBuilder::Resume(const std::filesystem::path& folder) {
  State& s = *state_;
  const std::filesystem::path file = folder / outputs::kCheckpoint;
  if (std::error_code absent; !is_regular_file(file, absent) || !s.Decode(formats::FileBytes(file), false)) {
    return false;
  }
  // An image's result may have been removed since, or have failed to be written.
  for (std::size_t i = 0; i < s.members.size() && InLastPass(); ++i) {
    if (s.ledger.standings[i].visited && outputs::FoundIn(folder / s.folders[i]).empty()) {
      s.StartPass();
    }
  }
  return true;
}

}  // namespace cudafilters
