// C++20's lambdas, templates and coroutines, and the freestanding headers.
#include <bit>
#include <compare>
#include <concepts>
#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <source_location>
#include <type_traits>

namespace {

using std::uint32_t;

uint32_t lambdas(uint32_t x) {
    uint32_t total = 0;
    auto add = [&total, step = x](auto amount) mutable { total += uint32_t(amount) * step++; };
    add(2);
    if (x & 1)
        add(3.5f);
    auto factorial = [](auto self, uint32_t n) -> uint32_t {
        return n ? n * self(self, n - 1) : 1;
    };
    uint32_t (*plain)(uint32_t) =
        x & 2 ? +[](uint32_t n) { return n + 1; } : +[](uint32_t n) { return ~n; };
    return plain(total) + factorial(factorial, x % 6);
}

template <typename T>
concept Sized = requires(T value) {
    { value.size() } -> std::convertible_to<std::size_t>;
};

uint32_t weigh(std::integral auto value) {
    return uint32_t(value);
}
uint32_t weigh(std::floating_point auto value) {
    return uint32_t(value * 2);
}
uint32_t weigh(const Sized auto &list) {
    uint32_t sum = uint32_t(list.size());
    for (auto item : list)
        sum = sum * 5 + weigh(item);
    return sum;
}

template <typename... Items> uint32_t weigh_all(const Items &...items) {
    return (weigh(items) + ... + uint32_t(sizeof...(items)));
}

uint32_t concepts(uint32_t x) {
    return weigh_all(x, float(x) / 4, std::initializer_list<uint32_t>{x, 2, x * x}, 'a');
}

template <int N> struct Squares {
    uint32_t values[N];
    consteval Squares() : values() {
        for (int i = 0; i < N; i++)
            values[i] = uint32_t(i * i);
    }
};

constinit const Squares<20> squares;

constexpr uint32_t when() {
    return std::is_constant_evaluated() ? 1 : 2;
}

uint32_t constant_evaluation(uint32_t x) {
    constexpr uint32_t early = when();
    return squares.values[x % 20] + early * 10 + when() + std::source_location::current().line();
}

struct Version {
    short high;
    float low;
    auto operator<=>(const Version &) const = default;
};

uint32_t comparisons(uint32_t x) {
    Version own{.high = short(x % 3),
                .low = x % 5 ? float(x % 4) : std::numeric_limits<float>::quiet_NaN()};
    auto order = own <=> Version{1, 2};
    auto [high, low] = own;
    return (order < 0) + 2 * (order == 0) + 4 * (order == std::partial_ordering::unordered) +
           8 * uint32_t(high) + 32 * (low > 1);
}

uint32_t bits(uint32_t x) {
    std::uint64_t wide = std::rotl(std::uint64_t{0xf00d}, int(x));
    return std::bit_cast<uint32_t>(float(x)) + std::bit_ceil(x) +
           uint32_t(std::popcount(wide + x) + std::countr_zero(wide)) +
           std::to_integer<uint32_t>(std::byte(x) << 3);
}

// A coroutine's frame lies in room that its caller gives it.
struct Room {
    alignas(16) unsigned char bytes[160];
};

struct Sequence {
    struct promise_type {
        uint32_t value;
        static void *operator new(std::size_t, Room &room, uint32_t) {
            return room.bytes;
        }
        static void operator delete(void *) {
        }
        Sequence get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() {
            return {};
        }
        std::suspend_always final_suspend() noexcept {
            return {};
        }
        std::suspend_always yield_value(uint32_t next) {
            value = next;
            return {};
        }
        void return_void() {
        }
        void unhandled_exception() {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

Sequence digits(Room &, uint32_t number) {
    for (; number; number /= 3)
        co_yield number % 3;
}

Sequence edges(Room &, uint32_t number) {
    co_yield number;
    if (number & 4)
        co_return;
    co_yield ~number;
}

uint32_t coroutines(uint32_t x) {
    Room room;
    auto handle = (x % 3 ? digits(room, x) : edges(room, x)).handle;
    uint32_t hash = 1;
    for (handle.resume(); !handle.done(); handle.resume())
        hash = hash * 10 + handle.promise().value;
    handle.destroy();
    return hash;
}

} // namespace

#define CASES(X) X(lambdas) X(concepts) X(constant_evaluation) X(comparisons) X(bits) X(coroutines)
#include "harness.h"
