#include <rapidcheck.h>

#include "core/limits.h"
#include "source/file/csv_syntax.h"
#include "source/reading.h"
#include "source/text/json_format.h"

namespace reknit {
namespace {

using namespace std::string_literals;
using Csv = FileTest;
using Json = FileTest;
using Numbers = std::vector<std::uint64_t>;

// The records that a splitter finds when it is fed a few bytes at a time.
Lines split_in_pieces(Splitter& splitter, const std::string& text, std::size_t piece_bytes) {
  for (std::size_t at = 0; at < text.size(); at += piece_bytes) {
    splitter.feed(text.substr(at, piece_bytes));
  }
  splitter.finish();
  Lines records;
  for (const Span& span : splitter.spans()) {
    records.push_back(
        fmt::format("{}:{}", span.line, text.substr(span.begin, span.end - span.begin)));
  }
  return records;
}

TEST_F(Csv, FilesAsPeopleSaveThemGiveTheSameRecords) {
  for (const std::string content : {
           "id,name\n1,Ada\n2,Bo\n",
           "id,name\r\n1,Ada\r\n2,Bo",
           "id,name\r1,Ada\r2,Bo\r",
           "\xef\xbb\xbf\"id\",\"name\"\n\"1\",\"Ada\"\n\"2\",\"Bo\"\n",
           "\n\nid,name\n\n1,Ada\n,\n  \n\"\",\"\"\n2,Bo\n\n",
           "id;name\n1;Ada\n2;Bo\n",
           "id\tname\n1\tAda\n2\tBo\n",
           "id|name\n1|Ada\n2|Bo\n",
           "sep=:\nid:name\n1:Ada\n2:Bo\n",
           "\"People, 2026\n;;\nid;name;a,b,c,d\n1;Ada;x\n2;Bo;y\n",
           " ID , Name \n 1 ,\tAda\n2,  \"Bo\"  \n",
           ",name,id,\n0,Ada,1,\n1,Bo,2,,,\n",
           "id,\"two\nlines\",name,x,x\n1,a,Ada\n2,b,Bo\n",
           "ID,id,name\n8,1,Ada\n9,2,Bo\n",
       }) {
    EXPECT_EQ(records_of("a.csv", content), (Lines{"{id=<1> name=<Ada>}", "{id=<2> name=<Bo>}"}))
        << content;
  }
}

TEST_F(Csv, QuotesAndBackslashes) {
  const Reading reading =
      read("a.csv",
           "id,name\r\n1,\"bin\\\"\r\n2,5\" nail\r\n3,\" a,\"\"b\"\"\r\nc \"\r\n"
           "4,\"\"\r\n5\r\n");
  EXPECT_EQ(reading.records,
            (Lines{"{id=<1> name=<bin\\>}", "{id=<2> name=<5\" nail>}",
                   "{id=<3> name=< a,\"b\"\r\nc >}", "{id=<4> name=null}", "{id=<5> name=null}"}));
  EXPECT_EQ(reading.lines, (Numbers{2, 3, 4, 6, 7}));
}

TEST_F(Csv, Options) {
  EXPECT_EQ(records_of("a.csv", "id:name\n1:'a\\'b'\n2:a\\:b\n3:\\N\n4:\\\\N\n",
                       {.null_values = {"\\N"}, .delimiter = ':', .quote = '\'', .escape = '\\'}),
            (Lines{"{id=<1> name=<a'b>}", "{id=<2> name=<a:b>}", "{id=<3> name=null}",
                   "{id=<4> name=<\\N>}"}));
  const Lines ada = {"{id=<1> name=<A,d,a>}"};
  EXPECT_EQ(records_of("a.csv", "1;A,d,a\n", {.columns = {"id", "name"}}), ada);
  EXPECT_EQ(records_of("a.csv", "x;y\n1;A,d,a", {.columns = {"id", "name"}, .skip_rows = 1}), ada);
  EXPECT_EQ(records_of("a.csv", "id,7\nid;name\n1;A,d,a\n", {.skip_rows = 1}), ada);
  EXPECT_EQ(records_of("a.csv", "", {.columns = {"id", "name"}}), Lines());
  EXPECT_EQ(records_of("a.csv", "id,name"), Lines());
}

TEST_F(Csv, ASemicolonPutsThePointInDoubt) {
  EXPECT_EQ(read("a.csv", "id,name\n1,a\n").decimal, 0);
  EXPECT_EQ(read("a.csv", "id;name\n1;a\n").decimal, doubtful_decimal);
  EXPECT_EQ(read("a.csv", "id;name\n1;a\n", {.decimal = ','}).decimal, ',');
}

TEST_F(Csv, ColumnsMatchTheMapping) {
  fields = {.keys = {"år"}, .expected = {"name"}, .optional = {"note"}};
  const Reading reading = read("a.csv", "ÅR,nmae\n1,a\n");
  EXPECT_EQ(reading.records, Lines{"{år=<1>}"});
  ASSERT_EQ(reading.warnings.size(), 1);
  EXPECT_TRUE(says(reading.warnings[0], {"a.csv:1", "'name'", "'nmae'"}));

  fields = {};
  EXPECT_EQ(records_of("a.csv", "a;b;\n1;2;\n"), Lines{"{a=<1> b=<2>}"});
  EXPECT_EQ(records_of("a.tsv", "a,b,c\td\n1\t2\n"), Lines{"{a,b,c=<1> d=<2>}"});
}

TEST_F(Csv, ABadRowIsRejectedAndTheRestLoad) {
  const Reading reading = read("a.csv", "id,name\n1,a,b\n2,\xe9\n3,\"a\" b\nid,name\n4,d\n");
  EXPECT_EQ(reading.error, "");
  EXPECT_EQ(reading.records, Lines{"{id=<4> name=<d>}"});
  EXPECT_TRUE(say(reading.rejects, {"2: the row has 3 values for 2 columns", "`encoding`",
                                    "4: text follows the closing quote", "5: the row repeats"}));
}

TEST_F(Csv, WhatWouldLoseRowsIsAnError) {
  const std::vector<std::pair<std::string, Lines>> cases = {
      {"", {"a.csv:1", "no header"}},
      {"id,name\n1,a\n2,\"b\n3,c\n", {"a.csv:3", "quote"}},
      {"id,name\n1,\"a\n2,\"b\"\n3,c\n", {"a.csv:2", "quote"}},
      {"\"id,name\n1,a\n", {"a.csv:1", "quote"}},
      {"People,\nuid,name\n1,a\n", {"a.csv:2", "key 'id'", "'uid'"}},
      {"person_id,city\n1,a\n", {"key 'id'", "nearest"}},
      {"1,Ada\n2,Bo\n", {"a.csv:1", "no header", "`columns`"}},
      {"id,name,name\n1,a,b\n", {"columns 2 and 3", "'name'"}},
      {"Id,ID\n1,2\n", {"columns 1 and 2"}},
      {"\xff\xfei\0d\0\n\0"s, {"`encoding`"}},
  };
  for (const auto& [content, parts] : cases) {
    EXPECT_TRUE(says(read("a.csv", content).error, parts)) << content;
  }
  fields.expected = {"name", "city"};
  EXPECT_TRUE(says(read("a.csv", "uid,name,city\n1,a,b\n2,id,c\n3,d,e\n").error, {"key 'id'"}));
}

TEST_F(Csv, AnyTableReadsBackWhereverItIsCut) {
  EXPECT_TRUE(rc::check([&](bool uses_escape) {
    const auto any_text =
        rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf("ab,;\"\\ \t\r\n"s)));
    std::string rows;
    Lines expected;
    for (const std::string& name : *rc::gen::scale(0.2, rc::gen::container<Lines>(any_text))) {
      const bool is_quoted = !uses_escape || *rc::gen::arbitrary<bool>();
      rows += is_quoted ? "7, \"" : "7,";
      for (const char byte : name) {
        if (uses_escape && (!is_quoted || byte == '"' || byte == '\\')) rows += '\\';
        if (!uses_escape && byte == '"') rows += '"';
        rows += byte;
      }
      rows += (is_quoted ? "\" " : "") + *rc::gen::element("\n"s, "\r\n"s, "\r"s);
      expected.push_back("{id=<7> name=<" + name + ">}");
    }
    const std::optional<char> escape = uses_escape ? std::optional('\\') : std::nullopt;
    RC_ASSERT(records_of("a.csv", "id,name\n" + rows, {.escape = escape}) == expected);

    const auto split = [&](std::size_t piece_bytes) {
      return split_in_pieces(*make_csv_splitter("", {.escape = escape}), rows, piece_bytes);
    };
    RC_ASSERT(split(*rc::gen::inRange<std::size_t>(1, 5)) == split(rows.size()));
  }));
}

TEST_F(Json, EveryShapeGivesTheSameRecords) {
  const Lines expected = {"{id=1}", "{id=2}"};
  EXPECT_EQ(records_of("a.jsonl", "\xef\xbb\xbf{\"id\":1}\r\n\r\n  \n{\"x\":0,\"id\":2}"),
            expected);
  EXPECT_EQ(records_of("a.NDJSON", "{\"id\":1}\r{\"id\":2}\r"), expected);
  EXPECT_EQ(records_of("a.json", " [{\"id\":1},\n {\"id\":2}]\n"), expected);
  EXPECT_EQ(records_of("a.json", "{\"id\":1}\n{\"id\":2}\n"), expected);
  EXPECT_EQ(records_of("a.json", "[]"), Lines());
  const FileOptions nested{.records_path = "data.år"};
  EXPECT_EQ(records_of("a.json",
                       R"({"år":[{"id":8}],"data":{"n":2,"x":{"år":[{"id":9}]},)"
                       R"("\u00e5r":[{"id":1},{"id":2}],"next":null},"end":"]"})",
                       nested),
            expected);
  EXPECT_EQ(records_of("a.jsonl",
                       R"({"data":{"år":[{"id":1}]}})"
                       "\n"
                       R"({"data":{"år":{"id":2}}})",
                       nested),
            expected);
  EXPECT_TRUE(say(read("a.jsonl", "").warnings, {"empty"}));
}

TEST_F(Json, ValuesKeepTheirKind) {
  fields = {};
  EXPECT_EQ(records_of("a.jsonl", R"({"a":[1,2.5,{"b":true},[]],"c":"x\n","d":"","e":["NA",null]})",
                       {.null_values = {"NA"}}),
            Lines{"{a=[1 real(2.5) {b=true} []] c=<x\n> d=<> e=[null null]}"});
  EXPECT_EQ(records_of("a.jsonl", R"({"a":9223372036854775807,"b":9223372036854775808})"),
            Lines{"{a=9223372036854775807 b=huge(9223372036854775808)}"});
  EXPECT_EQ(records_of("a.jsonl", R"({"a":[-9223372036854775809,1e999],"b":"\"1e999","c":NaN})"),
            Lines{"{a=[huge(-9223372036854775809) huge(1e999)] b=<\"1e999> c=real(nan)}"});
}

TEST_F(Json, ABadRecordIsRejectedAndTheRestLoad) {
  const Reading lines = read("a.jsonl",
                             "{\"id\":1\n[1]\n{\"id\":\"\xe9\"}\n{\"id\":1,\"x\":tru}\n{1e999:1}\n"
                             "{\"id\":01e999}\n{\"id\":1}{\"id\":1}\n{\"id\":2}\n");
  EXPECT_EQ(lines.records, Lines{"{id=2}"});
  EXPECT_TRUE(say(lines.rejects, {"1: malformed", "2: a record must be", "`encoding`",
                                  "4: malformed", "5: malformed", "6: malformed", "7: malformed"}));

  const Reading array = read("a.json", "[5,\n\"x\",\n{\"id\" 1},\n{\n\"id\":2}]");
  EXPECT_EQ(array.error, "");
  EXPECT_EQ(array.lines, Numbers{4});
  EXPECT_TRUE(say(array.rejects, {"1: a record must be", "2: a record must be", "3: malformed"}));

  EXPECT_TRUE(say(read("a.json", R"({"data":[{"id":1}]})").rejects, {"`records_path`"}));
}

TEST_F(Json, NestingIsLimited) {
  const auto nested = [](std::size_t depth) {
    return "{\"id\":" + std::string(depth - 1, '[') + "1" + std::string(depth - 1, ']') + "}\n";
  };
  const Reading reading = read("a.jsonl", nested(limits::record_depth) +
                                              nested(limits::record_depth + 1) + nested(1'000'000));
  EXPECT_EQ(reading.lines, Numbers{1});
  EXPECT_TRUE(say(reading.rejects, {"2: the record is nested", "3: the record is nested"}));
}

TEST_F(Json, WhatWouldLoseRecordsIsAnError) {
  const std::vector<std::pair<std::string, Lines>> cases = {
      {" \n", {"no JSON"}},
      {"7", {"a.json:1", "an array or an object"}},
      {"[{\"id\":1}\n{\"id\":2}]", {"a.json:2", "a comma"}},
      {"[{\"id\":1,\n{\"id\":2}]", {"a.json:1", "brackets"}},
      {"[\n{\"id\":\"1},\n{\"id\":2}]", {"a.json:2", "string"}},
      {"[{\"id\":1}]]", {"broken JSON"}},
      {"\xff\xfe[\0]\0"s, {"`encoding`"}},
  };
  for (const auto& [content, parts] : cases) {
    EXPECT_TRUE(says(read("a.json", content).error, parts)) << content;
  }

  const FileOptions options{.records_path = "data.items"};
  EXPECT_TRUE(says(read("a.json", R"({"data":{"item":[]}})", options).error,
                   {"`records_path`", "'items'", "did you mean 'item'"}));
  for (const char* content : {"[]", "{}", R"({"data":[]})", R"({"data":{"items":null}})"}) {
    EXPECT_TRUE(says(read("a.json", content, options).error, {"`records_path`"})) << content;
  }
  const std::string whole = R"({"data":{"items":[{"id":"]"},{"id":2}]},"n":2})";
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_NE(read("a.json", whole.substr(0, size), options).error, "") << size;
  }
}

TEST_F(Json, RecordsAreFoundWhereverTheTextIsCut) {
  const std::string text = "{\"n\":12,\"a\":[\r\n{\"s\":\"\\\\\",\"t\":\"\\\"}\"},\r\n123,[{}]]}";
  for (std::size_t piece_bytes = 1; piece_bytes <= text.size(); ++piece_bytes) {
    EXPECT_EQ(split_in_pieces(*make_json_splitter("", "a"), text, piece_bytes),
              (Lines{R"(2:{"s":"\\","t":"\"}"})", "3:123", "3:[{}]"}));
    EXPECT_EQ(split_in_pieces(*make_line_splitter(""), "ab\r\n\r\ncd\re\n\nf", piece_bytes),
              (Lines{"1:ab", "3:cd", "4:e", "6:f"}));
  }
}

}  // namespace
}  // namespace reknit
