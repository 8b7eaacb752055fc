#include "source/record_buffer.h"

#include <algorithm>

namespace reknit {

void RecordBuffer::accept(const Record& record) {
  entries_.push_back({record.line, record.decimal, nodes_.written().size()});
  nodes_.copy(*record.root);
}

void RecordBuffer::reject(std::uint64_t line, const Rejection& rejection) {
  entries_.push_back({.line = line, .rejection = rejection});
}

void RecordBuffer::ignore(std::uint64_t line) {
  entries_.push_back({line});
}

void RecordBuffer::parse(RecordSink& sink) {
  for (const Entry& entry : entries_) {
    if (entry.record) {
      sink.accept({&nodes_.node_of(nodes_.written()[*entry.record]), entry.line, entry.decimal});
    } else if (entry.rejection) {
      sink.reject(entry.line, *entry.rejection);
    } else {
      sink.ignore(entry.line);
    }
  }
}

void RecordBuffer::keep_first(std::size_t count) {
  entries_.resize(std::min(count, entries_.size()));
}

void RecordBuffer::clear() {
  nodes_.clear();
  entries_.clear();
}

}  // namespace reknit
