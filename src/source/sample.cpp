#include "source/sample.h"

#include "source/record_buffer.h"

namespace reknit {
namespace {

class Sample final : public Source {
 public:
  Sample(std::vector<std::unique_ptr<Source>> sources, std::optional<std::uint64_t> records)
      : sources_(std::move(sources)), records_(records) {}

  std::unique_ptr<Block> next_block() override {
    for (; current_ < sources_.size(); ++current_, taken_ = 0) {
      if (taken_ == records_) {
        sources_[current_]->abandon();
      } else if (std::unique_ptr<Block> block = sources_[current_]->next_block()) {
        return records_ ? start_of(*block) : std::move(block);
      }
    }
    return nullptr;
  }

  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string version() const override { return {}; }
  std::string shortfall() const override { return "is read only in part"; }

 private:
  std::unique_ptr<Block> start_of(Block& block) {
    auto start = std::make_unique<RecordBuffer>();
    static_cast<Block&>(*start) = block;
    block.parse(*start);
    start->keep_first(*records_ - taken_);
    taken_ += start->size();
    return start;
  }

  std::vector<std::unique_ptr<Source>> sources_;
  std::optional<std::uint64_t> records_;
  std::size_t current_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace

std::unique_ptr<Source> sample_of(std::vector<std::unique_ptr<Source>> sources,
                                  std::optional<std::uint64_t> records) {
  return std::make_unique<Sample>(std::move(sources), records);
}

}  // namespace reknit
