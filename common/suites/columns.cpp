#include "suites/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "plumbing/text.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

/// Keywords by rank: those of docs/suites.md's own table, other tools', and ones that may mean
/// something else.
struct Spellings {
  Field field;
  std::string_view name, own, foreign = {}, guessed = {};
};

constexpr Spellings spellings[] = {
    {Field::m, "M", "m", "sizem msize dimm mdim problemm gemmm totalm mtotal",
     "mpergroup mperexpert expectedmpergroup"},
    {Field::n, "N", "n", "sizen nsize dimn ndim problemn gemmn"},
    {Field::k, "K", "k", "sizek ksize dimk kdim problemk gemmk"},
    {Field::sizes, "MxNxK", "", "mnk mxnxk"},
    {Field::named_sizes, "sizes", "", "", "shape size problemsize kernel"},
    {Field::batch, "batch", "batch batchcount", "batchsize batches numbatches nbatch", "b bs"},
    {Field::lda, "lda", "lda"},
    {Field::ldb, "ldb", "ldb"},
    {Field::ldc, "ldc", "ldc"},
    {Field::stride_a, "stride_a", "stridea", "batchstridea"},
    {Field::stride_b, "stride_b", "strideb", "batchstrideb"},
    {Field::stride_c, "stride_c", "stridec", "batchstridec"},
    {Field::alpha, "alpha", "alpha", "epiloguealpha"},
    {Field::beta, "beta", "beta", "epiloguebeta"},
    {Field::accumulate, "accumulate", "", "accumulate"},
    {Field::epilogue, "epilogue", "epilogue"},
    {Field::label, "label", "label"},
    {Field::calls, "calls", "calls"},
    {Field::transposes, "transposes", "transposes transpose trans", "transab transposition"},
    {Field::trans_a, "trans_a", "transa",
     "at ta atrans atranspose atransposed transposea transposeda istransa opa"},
    {Field::trans_b, "trans_b", "transb",
     "bt tb btrans btranspose btransposed transposeb transposedb istransb opb"},
    {Field::layout, "layout", "layout"},
    {Field::layout_a, "layout_a", "", "layouta alayout amajor majora"},
    {Field::layout_b, "layout_b", "", "layoutb blayout bmajor majorb"},
    {Field::layout_c, "layout_c", "", "layoutc clayout cmajor majorc"},
    {Field::types, "types", "types type dtype datatype precision",
     "indtype dtypein intype inputdtype inputtype abdtype dtypeab abtype torchdtype",
     "input inputs"},
    {Field::type_a, "a_type", "", "atype typea adtype dtypea adatatype elementa xdtype qdtypea"},
    {Field::type_b, "b_type", "",
     "btype typeb bdtype dtypeb bdatatype elementb wdtype weightdtype qdtypew"},
    {Field::type_c, "c_type", "", "ctype typec cdtype dtypec cdatatype elementc"},
    // "d_type" has the keyword of "dtype"; header_of tells them apart.
    {Field::type_d, "out_dtype", "",
     "outdtype dtypeout outtype outputdtype outputtype ddtype dtyped elementd", "output"},
    {Field::arithmetic, "accum", "",
     "accum accumulator accumtype accumdtype accumulatortype acctype accdtype computetype "
     "computedtype accumulatetype accumulatedtype accumulationtype accumulationdtype",
     "accumulation acc"},
    {Field::allow_tf32, "allow_tf32", "", "allowtf32 usetf32"},
    {Field::out, "out", "", "", "out"},
    {Field::weights, "weights", "", "", "weights"},
    {Field::weight_group, "weight_group", "weightgroup", "groupsize"},
    {Field::operand_a, "A", "", "", "a"},
    {Field::operand_c, "C", "", "", "c"},
    {Field::operand_d, "D", "", "", "d"},
    {Field::runtime_type_a, "runtime_input_datatype_a", "", "runtimeinputdatatypea"},
    {Field::runtime_type_b, "runtime_input_datatype_b", "", "runtimeinputdatatypeb"},
    {Field::kind, "gemm_kind", "", "gemmkind operationkind"},
    {Field::operation, "Operation", "", "operation"},
    {Field::op_class, "op_class", "", "opclass"},
    {Field::scales, "scales", "scales"},
    {Field::fast_accum, "fast_accum", "", "fastaccum usefastaccum"},
    {Field::groups, "groups", "", "", "groups"},
    {Field::group_multiple, "group_multiple", "groupmultiple"},
    {Field::routing, "routing", "routing"},
    {Field::foreign_scales, "scales", "",
     "scale scaled scalea scaleb scaleab ascale bscale scaling scalemode scalingmode scalingtype "
     "blockscale rowwise"},
    {Field::foreign_groups, "groups", "", "numgroups ngroups groupcount", "g"},
    {Field::density, "density", "", "density"},
    {Field::bias, "bias", "", "bias hasbias usebias withbias addbias biasvector"},
    {Field::activation, "activation", "",
     "activation activationtype activationfunction activationfn act acttype actfn"},
    {Field::fusion, "epilogue", "",
     "epilog epilogueop epiloguetype epiloguefunctor postop postops fusion fusedop "
     "relu gelu silu swiglu"},
    {Field::extra, "epilogue", "",
     "scalec amaxd quant quanttype quantization grouped groupedgemm sparse sparsity "
     "complex conj conja conjb conjugate conjugatea conjugateb uplo fillmode"},
};

struct Meaning {
  const Spellings* spellings;
  Column::Rank rank;
};

const Meaning* find_keyword(std::string_view word) {
  static const auto meanings = [] {
    std::map<std::string_view, Meaning> all;
    for (const Spellings& s : spellings) {
      for (const auto& [words, rank] : {std::pair(s.own, Column::own),
                                        {s.foreign, Column::foreign},
                                        {s.guessed, Column::guessed}}) {
        for (const std::string_view each : plumbing::split(words, ' ')) all[each] = {&s, rank};
      }
    }
    all.erase("");
    return all;
  }();
  const auto found = meanings.find(word);
  return found == meanings.end() ? nullptr : &found->second;
}

/// The keyword of "M (tokens)" or "[0]:transA" without what is in brackets.
std::string outside_brackets(std::string_view heading) {
  const size_t open = heading.find_first_of("(["), close = heading.find_last_of(")]");
  if (close == std::string_view::npos || open > close) return {};
  return keyword(heading.substr(0, open)) + keyword(heading.substr(close));
}

std::optional<Meaning> meaning_of(std::string_view heading) {
  const std::string word = keyword(heading);
  if (word.empty()) return std::nullopt;
  if (const Meaning* meaning = find_keyword(word)) return *meaning;
  // Such as "Shape (M, N, K)", but not a whole line that was split at the wrong separator.
  if ((ends_with(word, "mnk") || ends_with(word, "mxnxk")) &&
      (heading.find(',') == std::string_view::npos || heading.find('(') < heading.find(','))) {
    return *find_keyword("mnk");
  }
  // Other headings with brackets are likely to be measurements, such as "beta (GB/s)".
  const std::string outside = outside_brackets(heading);
  if (!is_one_of(outside, "m n k transa transb")) return std::nullopt;
  return Meaning{find_keyword(outside)->spellings, Column::guessed};
}

/// Leaves one column for each field. Several may each turn something on.
void drop_repeats(std::vector<Column>& columns) {
  std::map<Field, Column::Rank> best;
  for (const Column& column : columns) {
    Column::Rank& rank = best.try_emplace(column.field, column.rank).first->second;
    rank = std::min(rank, column.rank);
  }
  std::set<Field> seen;
  for (Column& column : columns) {
    const Field field = column.field;
    if (field == Field::none || field == Field::kind || field == Field::fusion ||
        field == Field::bias || field == Field::foreign_scales || field == Field::blas_scale ||
        field == Field::extra)
      continue;
    if (column.rank != best[field] || (column.rank == Column::guessed && seen.count(field) > 0)) {
      column.field = Field::none;
    } else if (!seen.insert(field).second) {
      throw std::invalid_argument(
          fmt::format("two columns give {}; rename or remove one", column.name));
    }
  }
}

/// A size's heading may say what it counts, as "M (per group)" and "K (bytes)" do.
void read_units(const std::vector<std::string>& cells, Header& header) {
  bool m_is_total = false;
  std::string k_per_group;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Field field = header.columns[i].field;
    if (!is_size(field)) continue;
    const std::string word = keyword(cells[i]);
    const bool per_group = contains_any(word, "pergroup perexpert eachgroup eachexpert") ||
                           is_one_of(word, "mgroup mexpert");
    if (field == Field::k && per_group) k_per_group = cells[i];
    if (field != Field::n && field != Field::k) {
      header.dialect.m_per_group = per_group;
      m_is_total = contains_any(word, "total allgroups allexperts");
    }
    if (contains_any(word, "byte log2 thousand million 1000 1024 tiles blocks")) {
      throw std::invalid_argument(quote(cells[i]) +
                                  " is not a number of elements; give the size itself");
    }
  }
  if (!k_per_group.empty() && !header.dialect.m_per_group) {
    throw std::invalid_argument(quote(k_per_group) + " shares out K, but only M can be grouped");
  }
  if (!m_is_total && !header.dialect.m_per_group) return;
  for (size_t i = 0; i < cells.size(); ++i) {  // Every way to count groups now has one meaning.
    Column& column = header.columns[i];
    if (column.field == Field::groups) column.rank = Column::own;
    if (column.field == Field::foreign_groups) column.field = Field::groups;
    if (is_one_of(keyword(cells[i]), "e experts numexperts nexperts"))
      column = {Field::groups, quote(cells[i]), Column::guessed};
  }
  drop_repeats(header.columns);
}

}  // namespace

Column column_named(std::string_view heading) {
  const std::optional<Meaning> meaning = meaning_of(heading);
  if (!meaning) return {};
  const std::string_view name = meaning->spellings->name;
  return {meaning->spellings->field,
          keyword(name) == keyword(heading) ? std::string(name) : quote(heading), meaning->rank};
}

bool is_header(const std::vector<std::string>& cells, bool joined_sizes) {
  std::set<Field> fields;
  for (const std::string& cell : cells) {
    if (const auto meaning = meaning_of(cell)) fields.insert(meaning->spellings->field);
  }
  const auto has = [&](Field field) { return fields.count(field) > 0; };
  if (joined_sizes) return has(Field::sizes) || has(Field::named_sizes);
  return has(Field::m) && has(Field::n) && has(Field::k);
}

Header header_of(const std::vector<std::string>& cells, bool joined_sizes) {
  std::set<std::string> words;
  for (const std::string& cell : cells) words.insert(keyword(cell));
  const auto has = [&](const char* word) { return words.count(word) > 0; };
  Header header;
  Dialect& dialect = header.dialect;
  dialect.from_cutlass = has("a") && has("b");
  dialect.from_blas = has("rocblasgflops") || has("hipblasgflops") || has("hipblasltgflops");
  const bool has_ordered_sizes = std::any_of(cells.begin(), cells.end(), [](const auto& cell) {
    return column_named(cell).field == Field::sizes;
  });
  const bool names_weights = std::any_of(cells.begin(), cells.end(), [](const auto& cell) {
    return column_named(cell).field == Field::weights || column_named(cell).field == Field::type_b;
  });
  for (const std::string& cell : cells) {
    Column column = column_named(cell);
    Field& field = column.field;
    if (dialect.from_cutlass && keyword(cell) == "b") {
      column = {Field::operand_b, "B", Column::guessed};
    } else if (dialect.from_blas && is_one_of(keyword(cell), "scalea scaleb")) {
      field = Field::blas_scale;
    } else if (has("atype") && has("btype") && keyword(cell) == "dtype") {
      field = Field::type_d;
    } else if (((field == Field::operation || field == Field::op_class) && !dialect.from_cutlass) ||
               (field == Field::kind && !dialect.from_cutlass && !has("provider")) ||
               (field == Field::weight_group && column.rank != Column::own && !names_weights) ||
               (field == Field::sizes && !joined_sizes) ||
               (field == Field::named_sizes && (!joined_sizes || has_ordered_sizes))) {
      field = Field::none;
    }
    header.columns.push_back(std::move(column));
  }
  drop_repeats(header.columns);
  read_units(cells, header);
  return header;
}

}  // namespace gemm::suites
