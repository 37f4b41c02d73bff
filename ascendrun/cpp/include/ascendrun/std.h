// AscendC::Std, the part of the standard library that kernels have.
#pragma once
#include <cmath>
#include <tuple>
#include <type_traits>
#include <utility>

#include "element_types.h"

namespace AscendC::Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_pointer, std::add_pointer_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_volatile, std::add_volatile_t, std::decay, std::decay_t;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_pointer;
using std::remove_pointer_t, std::remove_reference, std::remove_reference_t, std::remove_volatile;
using std::remove_volatile_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v;
using std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v, std::is_pointer;
using std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same, std::is_same_v, std::is_void;
using std::is_void_v;
using std::declval, std::forward, std::move;
using std::index_sequence, std::index_sequence_for, std::integer_sequence, std::make_index_sequence;
using std::make_integer_sequence;
using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size;
using std::tuple_size_v;

template <typename T>
struct is_floating_point : bool_constant<ascendrun::is_float<remove_cv_t<T>>> {};
template <typename T>
constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <size_t Value>
using Int = integral_constant<size_t, Value>;

template <typename T, typename U> constexpr T min(T a, U b) { return b < a ? T(b) : a; }
template <typename T, typename U> constexpr T max(T a, U b) { return a < b ? T(b) : a; }
template <typename T> constexpr T abs(T value) { return value > 0 ? value : T(0 - value); }
template <typename T> T sqrt(T value) { return static_cast<T>(std::sqrt(+value)); }

}  // namespace AscendC::Std
