# Writes the file OUTPUT, which defines a digest of the engine's code. A ledger trusts what it knows
# of a record's text only under the code that learned it.
file(GLOB_RECURSE sources src/*)
foreach(source ${sources})
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace reknit {
std::string_view source_code_digest() { return \"${digest}\"; }
}  // namespace reknit
")
