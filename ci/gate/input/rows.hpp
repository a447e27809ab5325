// Folds Google Benchmark's rows, in any order and from any version, into cases.
#pragma once

#include <deque>
#include <map>
#include <memory_resource>
#include <string>
#include <tuple>
#include <vector>

#include "input/run.hpp"

namespace gemm::gate {

class RowCollector {
 public:
  RowCollector(std::string path, Commands commands) : path_(std::move(path)), commands_(commands) {}

  void add(const Record& row);
  std::deque<Case> finish(std::vector<std::string>& warnings);

 private:
  struct Figures {
    double us = unknown;
    double vs_cublas = unknown;
    double against_ratio = unknown;
  };

  struct Sample {
    Figures time;
    Figures graph;
    Figures tail;
  };

  struct Aggregates {
    Sample middle;
    Sample deviation;
    int count = 0;
    bool has_median = false;
  };

  struct Group {
    Group(Case& described, std::pmr::memory_resource* memory)
        : item(described), repetitions(memory) {}

    Case& item;
    std::pmr::vector<Sample> repetitions;
    Aggregates* aggregates = nullptr;
  };

  Group& group_of(const std::string& run_name, const Record& row);
  void read_description(Case& item, const Record& row);
  Sample read_sample(const Record& row) const;
  void add_repetition(Group& group, const Record& row) const;
  void add_aggregate(Group& group, const std::string& statistic, const Record& row);
  void separate_duplicates(std::vector<std::string>& warnings);
  static std::vector<double> values(const Group& group, Figures Sample::* quantity,
                                    double Figures::* figure);
  static Timing timing(const Group& group, Figures Sample::* quantity);

  std::string path_;
  Commands commands_;
  std::size_t row_count_ = 0;
  std::deque<Case> cases_;
  Build last_build_;
  Build last_against_build_;
  // For what is dropped after reading, which would otherwise leave the heap full of holes.
  std::pmr::monotonic_buffer_resource scratch_;
  std::pmr::deque<Group> groups_{&scratch_};
  std::pmr::deque<Aggregates> aggregates_{&scratch_};
  // By family, instance and run name: in order of registration, and with duplicates apart.
  std::pmr::map<std::tuple<int, int, std::string_view>, Group*> registered_{&scratch_};
};

}  // namespace gemm::gate
