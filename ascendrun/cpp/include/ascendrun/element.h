// Single elements of a tensor. They cross as signed integers of their width, so that no bit changes.
#pragma once
#include "bridge.h"

namespace ascendrun {

template <typename T>
int64_t to_bits(const T& value)
{
    static_assert(sizeof value <= 8, "the scalar unit moves at most 8 bytes");
    int64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    constexpr int unused = 64 - 8 * sizeof value;
    return static_cast<int64_t>(static_cast<uint64_t>(bits) << unused) >> unused;
}

template <typename T>
T from_bits(int64_t bits)
{
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

// What `tensor(index)` gives. Used at once, it is a checked read or write; kept in a variable, it is a plain copy.
template <typename Tensor, typename T>
class Element {
public:
    using Number = std::conditional_t<std::is_class_v<T> && is_float<T>, float, T>;

    Element(const Tensor& tensor, int64_t index)
        : tensor_(tensor), index_(index), copy_(tensor.peek(index)) {}
    Element(const Element&) = default;

    operator Number() && { return tensor_.GetValue(index_); }
    operator Number() const& { return copy_; }

    T operator=(T value) && { return tensor_.SetValue(index_, value), value; }
    T operator=(T value) & { return copy_ = value; }
    T operator=(const Element& other) & { return copy_ = other.copy_; }

#define ASCENDRUN_UPDATE(op)                                                                          \
    template <typename U>                                                                             \
    T operator op##=(U&& other) && { return moved() = T(Number(moved()) op static_cast<U&&>(other)); } \
    template <typename U>                                                                             \
    T operator op##=(U&& other) & { return copy_ = T(Number(copy_) op static_cast<U&&>(other)); }
    ASCENDRUN_UPDATE(+) ASCENDRUN_UPDATE(-) ASCENDRUN_UPDATE(*) ASCENDRUN_UPDATE(/) ASCENDRUN_UPDATE(%)
    ASCENDRUN_UPDATE(&) ASCENDRUN_UPDATE(|) ASCENDRUN_UPDATE(^) ASCENDRUN_UPDATE(<<) ASCENDRUN_UPDATE(>>)
#undef ASCENDRUN_UPDATE
    T operator++() && { return moved() += 1; }
    T operator--() && { return moved() -= 1; }
    T operator++(int) && { return moved() += 1, copy_; }
    T operator--(int) && { return moved() -= 1, copy_; }

private:
    Element&& moved() { return static_cast<Element&&>(*this); }

    Tensor tensor_;
    int64_t index_;
    T copy_;
};

template <typename T> struct ElementType { using Type = T; };
template <typename Tensor, typename T> struct ElementType<Element<Tensor, T>> { using Type = T; };

// A scalar operand that is given in another type than its tensor's.
template <typename T>
class Converted {
public:
    template <typename U, std::enable_if_t<std::is_scalar_v<U> && std::is_convertible_v<U, T>, int> = 0>
    Converted(U value) : value_(value), given_(type_name<U>) {}

    template <typename U, typename Plain = std::decay_t<U>,
              std::enable_if_t<std::is_class_v<Plain> && std::is_convertible_v<U, T>, int> = 0>
    Converted(U&& value) : value_(static_cast<U&&>(value)), given_(type_name<typename ElementType<Plain>::Type>) {}

    T in(const char* name) const
    {
        if (std::strcmp(given_, type_name<T>)) call("converted_scalar", Text{name}, TypeOf<T>{}, Text{given_});
        return value_;
    }

private:
    T value_;
    const char* given_;
};

}  // namespace ascendrun
