#include "core/itk_v4/syn.h"

#include "core/base/launch.h"
#include "core/itk_v4/measures.h"
#include "core/itk_v4/middle.h"

namespace cudafilters {

using metrics::SynField;

struct Syn::State {
  explicit State(const Context& context) : executor(context) {}

  SynField& Forward(std::size_t side) { return fields[2 * side]; }
  SynField& Inverse(std::size_t side) { return fields[2 * side + 1]; }

  void MakeRoom() {
    for (auto* room : {&updates, &scratch}) {
      for (SynField& field : *room) {
        if (field.vectors().data == nullptr) {
          field = SynField(executor, fields[0].grid(), fields[0].type());
        }
      }
    }
  }

  // The forces of several metrics are each brought to length 1, and summed by weight.
  std::vector<std::array<MetricResult, 2>> FindUpdates(const SynStep& step) {
    const bool several = pairs.size() > 1;
    std::vector<std::array<MetricResult, 2>> results(pairs.size());
    for (std::size_t at = 0; at < pairs.size(); ++at) {
      for (int side = 0; side < 2; ++side) {
        pairs[at].Warp(side, Inverse(side), chains[side]);
      }
      for (int side = 0; side < 2; ++side) {
        results[at][side] = pairs[at].FindForces(side, step.metrics[at], several ? scratch[0] : updates[side]);
        if (several) {
          if (at == 0) {
            updates[side].Zero();
          }
          const double size = Mix(executor, scratch[0], 1, scratch[0], 0);
          const double share = size > metrics::EpsilonOf(step.metrics[at]) ? step.weights[at] / size : 0;
          Mix(executor, updates[side], 1, scratch[0], share);
        }
      }
    }
    return results;
  }

  void Advance(int side, const SynField& update, double scale, const SynStep& step) {
    SynField& forward = Forward(side);
    const metrics::FieldGrid on(forward.grid());
    ForEachVoxel(executor, on.size,
                 metrics::ComposeVectors{on, forward.vectors(), update.vectors(), scale, forward.vectors()});
    if (step.total) {
      Smooth(executor, forward, *step.total, {{1, 1, 1}}, scratch);
    }
    metrics::Invert(executor, forward, Inverse(side), scratch[0]);
    metrics::Invert(executor, Inverse(side), forward, scratch[0]);
  }

  Executor executor;
  std::array<SynField, 4> fields;
  std::array<SynField, 2> updates;
  std::array<SynField, 2> scratch;
  std::deque<metrics::MiddlePair> pairs;
  std::deque<ResidentChain> chains;
};

Syn::Syn(const Context& context) : state_(std::make_unique<State>(context)) {}
Syn::~Syn() = default;

Backend Syn::backend() const {
  return state_->executor.backend();
}

const Geometry& Syn::grid() const {
  return state_->fields[0].grid();
}

void Syn::SetFields(const Fields& fields) {
  State& state = *state_;
  state.fields = {};
  state.updates = {};
  state.scratch = {};
  std::array<SynField, 4> loaded;
  for (std::size_t which = 0; which < fields.size(); ++which) {
    loaded[which] = SynField(state.executor, fields[0].geometry, fields[0].pixels.type);
    loaded[which].CopyFrom(fields[which]);
  }
  state.fields = std::move(loaded);
}

void Syn::CopyField(int which, const MutableImageView& output) const {
  state_->fields.at(which).CopyTo(output);
}

void Syn::Regrid(const Geometry& grid) {
  State& state = *state_;
  EndLevel();
  std::array<SynField, 4> moved;
  for (std::size_t which = 0; which < moved.size(); ++which) {
    const SynField& field = state.fields[which];
    moved[which] = SynField(state.executor, grid, field.type());
    ForEachVoxel(state.executor, grid.size,
                 metrics::RegridVectors{grid.size, field.grid().PhysicalToIndex() * grid.IndexToPhysical(),
                                        metrics::FieldGrid(field.grid()), field.vectors(), moved[which].vectors()});
  }
  state.fields = std::move(moved);
}

void Syn::SetLevel(const SynLevel& level) {
  State& state = *state_;
  EndLevel();
  for (const SynPair& pair : level.pairs) {
    state.pairs.emplace_back(state.executor, pair);
  }
  for (const TransformChain& chain : level.transforms) {
    state.chains.emplace_back(state.executor, chain);
  }
}

void Syn::EndLevel() {
  state_->pairs.clear();
  state_->chains.clear();
  state_->updates = {};
  state_->scratch = {};
}

std::vector<std::array<MetricResult, 2>> Syn::Iterate(const SynStep& step) {
  State& state = *state_;
  const std::size_t count = state.pairs.size();
  if (state.fields[0].vectors().data == nullptr || state.chains.size() != 2 || count == 0 ||
      step.metrics.size() != count || (count > 1 && step.weights.size() != count)) {
    throw InputError("SyN cannot take a step; set its fields and a level, and give each pair a metric and a weight.");
  }
  state.MakeRoom();
  auto results = state.FindUpdates(step);
  std::array<double, 2> scales{};
  for (int side = 0; side < 2; ++side) {
    const double longest = Smooth(state.executor, state.updates[side], step.update, step.axisWeights, state.scratch);
    scales[side] = longest > 0 ? step.length / longest : step.length;
  }
  if (step.opposite) {
    Mix(state.executor, state.updates[0], scales[0], state.updates[1], -scales[1]);
    scales = {1, -1};
  }
  try {
    for (int side = 0; side < 2; ++side) {
      state.Advance(side, state.updates[step.opposite ? 0 : side], scales[side], step);
    }
  } catch (const OutOfDeviceMemory& error) {
    throw BackendError(error.what());  // The step is half taken, so it cannot be repeated elsewhere.
  }
  return results;
}

void Syn::Compose(const MutableImageView& forward, const MutableImageView& inverse) const {
  State& state = *state_;
  const SynField whole(state.executor, grid(), state.fields[0].type());
  const metrics::FieldGrid on(grid());
  for (int side = 0; side < 2; ++side) {
    ForEachVoxel(state.executor, on.size,
                 metrics::ComposeVectors{on, state.Forward(side).vectors(), state.Inverse(1 - side).vectors(), 1,
                                         whole.vectors()});
    whole.CopyTo(side == 0 ? forward : inverse);
  }
}

}  // namespace cudafilters
