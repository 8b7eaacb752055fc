#pragma once

namespace rocksdb {
class Env;
}

namespace reknit::simulator {

// RocksDB's way to the running machine's disk. Its background jobs get no threads: they wait for
// run_background_job(), so that their writes come at the same moments in each play.
rocksdb::Env* ledger_env();

// Runs one job that this thread has scheduled. The caller holds none of RocksDB's locks.
void run_background_job();
bool has_background_job();

}  // namespace reknit::simulator
