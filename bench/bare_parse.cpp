// Parses a file of JSON lines on one thread, does nothing with them, and prints their number.

#include <simdjson.h>

#include <cstddef>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <string_view>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: bare_parse FILE\n", stderr);
    return 2;
  }
  // One buffer that stays in the cache is quicker than the whole file in memory.
  constexpr std::size_t block_bytes = std::size_t{256} * 1024;
  std::vector<char> block(block_bytes + simdjson::SIMDJSON_PADDING);
  std::ifstream file(argv[1], std::ios::binary);
  simdjson::dom::parser parser;
#ifdef SIMDJSON_THREADS_ENABLED
  parser.threaded = false;
#endif

  std::size_t documents = 0;
  std::size_t held = 0;
  while (file) {
    file.read(block.data() + held, static_cast<std::streamsize>(block_bytes - held));
    held += static_cast<std::size_t>(file.gcount());
    const std::size_t whole = std::string_view(block.data(), held).rfind('\n') + 1;
    simdjson::dom::document_stream stream;
    if (whole == 0 ||
        parser.parse_many(block.data(), whole, block_bytes).get(stream) != simdjson::SUCCESS) {
      break;
    }
    for (auto document : stream) {
      if (document.error() != simdjson::SUCCESS) break;
      ++documents;
    }
    held -= whole;
    std::memmove(block.data(), block.data() + whole, held);
  }
  // The caller knows how many there are, so a file that is not read to its end shows there.
  std::printf("%zu\n", documents);
  return 0;
}
