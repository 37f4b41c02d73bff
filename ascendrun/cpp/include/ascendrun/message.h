// A call as words: its name, its length, its tagged arguments and its stack. wire.py reads them.
#pragma once
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "element_types.h"
#include "link.h"

namespace ascendrun {

template <typename T> struct Identity { using Type = T; };
// A parameter that takes whatever converts to a type which another parameter decides.
template <typename T> using Like = typename Identity<T>::Type;

template <typename T> struct TypeOf {};

// A string literal. Only its address crosses.
struct Text { const char* text; };

// An array parameter. It takes an array, a pointer or a brace list; missing items are zero.
template <typename T, int Length>
struct Array {
    T items[Length] = {};

    constexpr Array() = default;
    constexpr Array(std::initializer_list<T> list) { fill(list.begin(), list.size()); }
    template <typename U, int Given, typename = std::enable_if_t<std::is_convertible_v<U, T>>>
    constexpr Array(const U (&array)[Given]) { fill(array, Given); }
    template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, T>>>
    constexpr Array(U* const& pointer) { fill(pointer, Length); }

    constexpr void copy_to(T* target) const
    {
        for (int i = 0; i < Length; ++i) target[i] = items[i];
    }

private:
    template <typename U>
    constexpr void fill(const U* source, int count)
    {
        for (int i = 0; i < count && i < Length; ++i) items[i] = source[i];
    }
};

template <typename T, int Length> using Fixed = T[Length];

// The items of an array whose length the caller decides.
template <typename T>
struct Items {
    const T* first;
    int64_t count;
};

class Message {
public:
    static constexpr int kCapacity = 1024;

    explicit Message(const char* name) { words[0] = reinterpret_cast<intptr_t>(name); }

    __attribute__((always_inline)) void word(int64_t value)
    {
        if (length < kCapacity) words[length++] = value;
    }

    __attribute__((always_inline)) void tag(char kind, const char* text)
    {
        word(kind);
        word(reinterpret_cast<intptr_t>(text));
    }

    template <typename... Values>
    void list(const Values&... values)
    {
        word('[');
        word(sizeof...(values));
        (put(values), ...);
    }

    template <typename T>
    void put(const T& value)
    {
        if constexpr (is_float<T>) {
            int64_t bits = 0;
            __builtin_memcpy(&bits, &value, sizeof value);
            tag('f', type_name<T>);
            word(bits);
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, int4b_t>) {
            word(std::is_unsigned_v<T> ? 'u' : 'i');
            word(static_cast<int64_t>(value));
        } else if constexpr (std::is_pointer_v<T>) {
            tag('p', type_name<std::remove_pointer_t<T>>);
            word(reinterpret_cast<intptr_t>(value));
        } else if constexpr (std::is_array_v<T>) {
            put(Items<std::remove_extent_t<T>>{value, std::extent_v<T>});
        } else {
            value.write_to(*this);
        }
    }

    template <typename T>
    void put(const Items<T>& items)
    {
        word('[');
        word(items.count);
        for (int64_t i = 0; i < items.count && length < kCapacity; ++i) put(items.first[i]);
    }

    template <typename T, int Length> void put(const Array<T, Length>& array) { put(array.items); }
    template <typename T> void put(const TypeOf<T>&) { tag('t', type_name<T>); }
    void put(const Text& text) { tag('"', text.text); }
    void put(decltype(nullptr)) { word('n'); }

    // What changes from tile to tile goes beside the words, so that they can serve as the key of a cache.
    int64_t position = 0;
    int64_t payload = 0;
    int length = 2;
    int64_t words[kCapacity + kStackDepth / 2];
};

// An offset or an index that goes beside the words, with the bits of a value to store there.
struct Beside {
    int64_t position;
    int64_t payload = 0;

    void write_to(Message& message) const
    {
        message.position = position;
        message.payload = payload;
    }
};

// The bits of a scalar operand, which leave no trace in the words.
struct Late {
    int64_t bits;

    void write_to(Message& message) const
    {
        message.put(nullptr);
        message.payload = bits;
    }
};

}  // namespace ascendrun
