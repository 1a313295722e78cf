// C++20 over libc++'s headers, which must print the same on the device as on the host.
#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cmath>
#include <compare>
#include <concepts>
#include <coroutine>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <limits>
#include <memory>
#include <new>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

struct Shape {
    virtual ~Shape() = default;
    virtual float area() const = 0;
};

struct alignas(64) Square : Shape {
    float side = 1.5F;
    float area() const override {
        return side * side;
    }
};

struct Version {
    int major, minor;
    auto operator<=>(const Version &) const = default;
};

struct Announcer {
    const char *name;
    explicit Announcer(const char *name) : name(name) {
        std::printf("begin %s\n", name);
    }
    ~Announcer() {
        std::printf("end %s\n", name);
    }
} global("global");

struct Squares {
    struct promise_type {
        int value;
        Squares get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() {
            return {};
        }
        std::suspend_always final_suspend() noexcept {
            return {};
        }
        std::suspend_always yield_value(int next) {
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

static Squares squares(int count) {
    for (int i = 1; i <= count; i++)
        co_yield i *i;
}

template <std::integral T> static constexpr T total(std::span<const T> values) {
    assert(!values.empty());
    return std::accumulate(values.begin(), values.end(), T{});
}

static void containers() {
    static Announcer local("local");
    std::array<int, 6> numbers{5, 3, 9, 1, 7, 3};
    std::sort(numbers.begin(), numbers.end());
    auto [least, most] = std::minmax({numbers[0], numbers[5], 4});
    std::printf("%d %d %d\n", least, most, total<int>(numbers));
    std::vector<double> roots;
    for (int number : numbers)
        roots.push_back(std::sqrt(number));
    std::ranges::sort(roots, std::greater{});
    std::printf("%.6f %zu\n", roots.front(), std::string_view("a needle").find("needle"));
    std::variant<int, float> either = 2.5F;
    std::optional<std::tuple<int, char>> maybe{{7, 'x'}};
    std::printf("%g %c\n", std::get<float>(either), std::get<1>(maybe.value()));
}

int main() {
    static_assert(std::numeric_limits<float>::is_iec559 && std::is_signed_v<int8_t>);
    containers();
    std::unique_ptr<Shape> shape = std::make_unique<Square>();
    int *many = new (std::nothrow) int[3]{1, 2, 3};
    std::printf("%g %d %d\n", shape->area(), many[2], int(uintptr_t(shape.get()) % 64));
    delete[] many;
    std::printf("%x %d %d %d\n", std::bit_cast<uint32_t>(shape->area()), std::popcount(0xf0fU),
                Version{1, 2} < Version{1, 3}, std::isnan(std::log(-shape->area())));
    auto handle = squares(3).handle;
    for (handle(); !handle.done(); handle())
        std::printf("%d\n", handle.promise().value);
    handle.destroy();
}
