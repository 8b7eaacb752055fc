#include "run/cluster/brief.h"

#include "core/archive.h"
#include "core/hash.h"
#include "manifest/rgmapping/rgmapping.h"
#include "reknit/error.h"
#include "run/cluster/executor.h"
#include "run/recognition.h"

namespace reknit::tables {

void fields(auto& archive, Column& column) {
  auto& [name, type, is_array, keeps_spelling] = column;
  archive(name, type, is_array, keeps_spelling);
}

}  // namespace reknit::tables

namespace reknit::cluster {

void fields(auto& archive, Reading& reading) {
  archive(reading.way, reading.resource, reading.connector, reading.origin, reading.null_values,
          reading.decimal, reading.columns, reading.key_cell);
}

void fields(auto& archive, Brief& brief) {
  // Stops compiling when a limit is added, so that none is left out.
  auto& [rows, bytes, stretch, chunks, key_bytes, value_bytes, nul, null, nested, mixed, blank] =
      brief.limits;
  archive(rows, bytes, stretch, chunks, key_bytes, value_bytes, nul, null, nested, mixed, blank);
  archive(brief.catalog, brief.is_sync, brief.prunes, brief.readings, brief.hidden_vertices,
          brief.unfit_edges);
}

namespace {

std::string seal_of(const ManifestDocument& manifest) {
  // Connectors can be changed after the text is read.
  std::string sealed(source_code_digest());
  for (const Connector& connector : manifest.connectors)
    sealed += pack(connector.hash, connector.resources);
  return std::string(bytes_of(digest_of(sealed, manifest.text_hash)));
}

}  // namespace

std::string Brief::pack_for(const ManifestDocument& manifest) const {
  return seal_of(manifest) + pack(*this);
}

std::shared_ptr<const Assignment> read_assignment(const Manifest& manifest,
                                                  std::string_view brief) {
  ManifestDocument document = manifest.document();
  if (!brief.starts_with(seal_of(document))) {
    throw Error(ErrorKind::manifest,
                "an executor has another build of Reknit, or another manifest, than the driver",
                "install one wheel on all machines");
  }
  auto read = unpack<Brief>(brief.substr(sizeof(Digest)));
  Catalog catalog = Catalog::unpack(read.catalog);
  settle(document, catalog.table_choices);
  Binding binding(document, std::move(catalog), false);
  return std::make_shared<const Assignment>(
      Assignment{std::move(read), std::move(document), std::move(binding)});
}

}  // namespace reknit::cluster
