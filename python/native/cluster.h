#pragma once

#include "caller.h"
#include "run/cluster/cluster.h"
#include "values.h"

namespace reknit::python {

// The engine's way to a `SparkCluster` of reknit.spark.
std::shared_ptr<cluster::Cluster> cluster_of(const py::object& given,
                                             const std::shared_ptr<Caller>& caller);

// What a cluster's executors call.
void define_executor(py::module_& module);

}  // namespace reknit::python
