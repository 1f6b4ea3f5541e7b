// Lists a struct's fields once, for every reader and writer of one format:
//
//   TILEWRIGHT_FIELDS(Tile, column, row)
//   for_each_field(tile, [](const char* name, auto& value) { ... });
//
// Each format has lists of its own, in its own namespace, so that a new member changes no stored file.
#pragma once

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <concepts>
#include <type_traits>

#define TILEWRIGHT_VISIT_FIELD(unused, record, name) visit(BOOST_PP_STRINGIZE(name), (record).name);

#define TILEWRIGHT_FIELDS(Type, ...)                                                             \
  template <typename Record, typename Visit>                                                     \
    requires std::same_as<std::remove_const_t<Record>, Type>                                     \
  void for_each_field(Record& record, Visit visit) {                                             \
    BOOST_PP_SEQ_FOR_EACH(TILEWRIGHT_VISIT_FIELD, record, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) \
  }
