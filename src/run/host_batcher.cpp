#include "run/host_batcher.h"

namespace reknit {
namespace {

void keep_only_transforms(LevelProgram& level) {
  level.vertices.clear();
  level.edges.clear();
  for (LevelProgram& child : level.children) keep_only_transforms(child);
}

Pipeline transforms_of(Pipeline pipeline) {
  keep_only_transforms(pipeline.root);
  pipeline.ownership = Ownership::element;
  pipeline.order_by.reset();
  return pipeline;
}

class Scouting final : public RecordSink {
 public:
  explicit Scouting(Caster& scout) : scout_(scout) {}
  void accept(const Record& record) override { static_cast<void>(scout_.cast(record)); }
  void reject(std::uint64_t /*line*/, const Rejection& /*rejection*/) override {}

 private:
  Caster& scout_;
};

}  // namespace

bool calls_host(const Pipeline& pipeline) {
  bool calls = false;
  for_each_level(pipeline.root, [&](const LevelProgram& level) {
    for (const TransformProgram& transform : level.transforms)
      calls = calls || (transform.function != nullptr && transform.function->is_hosts());
  });
  return calls;
}

HostBatcher::HostBatcher(const Pipeline& pipeline, Schema& schema, Relations& relations,
                         Caster& caster, RecordSink& sink, std::function<void()> poll)
    : scout_(transforms_of(pipeline), schema, relations, {}), sink_(sink), poll_(std::move(poll)) {
  scout_.batch_with(calls_);
  caster.batch_with(calls_);
}

void HostBatcher::parse(Block& block) {
  block.parse(*this);
  flush();
}

void HostBatcher::accept(const Record& record) {
  held_.accept(record);
  if (held_.is_full()) flush();
}

void HostBatcher::reject(std::uint64_t line, const Rejection& rejection) {
  held_.reject(line, rejection);
}

void HostBatcher::flush() {
  Scouting scouting(scout_);
  do {
    calls_.begin_round();
    held_.parse(scouting);
  } while (calls_.settle(poll_));
  calls_.begin_round();
  held_.parse(sink_);
  held_.clear();
  calls_.clear();
}

}  // namespace reknit
