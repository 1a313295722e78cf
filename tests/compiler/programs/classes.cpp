// C++20's objects: virtual calls, members, lifetimes and static storage.
#include <cstdint>
#include <new>
#include <utility>

namespace {

using std::uint32_t;

struct Shape {
    virtual ~Shape() = default;
    virtual uint32_t area() const = 0;
    virtual const Shape *self() const {
        return this;
    }
};

struct Named {
    uint32_t letter = 'n';
    virtual uint32_t name() const {
        return letter;
    }
};

struct Square : Shape {
    uint32_t side;
    explicit Square(uint32_t side) : side(side) {
    }
    uint32_t area() const override {
        return side * side;
    }
};

struct Ring final : Named, Shape {
    uint32_t radius;
    explicit Ring(uint32_t radius) : radius(radius) {
    }
    uint32_t area() const override {
        return 3 * radius + letter;
    }
    uint32_t name() const override {
        return radius;
    }
    const Ring *self() const override {
        return this;
    }
};

const Square shared_square(9);

uint32_t virtual_calls(uint32_t x) {
    Square square(x);
    Ring ring(x + 1);
    const Shape *shapes[] = {&square, &ring, &shared_square};
    const Named &named = ring;
    return shapes[x % 3]->self()->area() + named.name();
}

struct Root {
    uint32_t value;
    explicit Root(uint32_t value) : value(value) {
    }
    virtual uint32_t get() const {
        return value;
    }
};

struct Left : virtual Root {
    Left() : Root(1) {
        value += get();
    }
};

struct Right : virtual Root {
    Right() : Root(2) {
    }
    uint32_t get() const override {
        return value * 7;
    }
};

struct Both : Left, Right {
    explicit Both(uint32_t value) : Root(value) {
    }
};

uint32_t virtual_bases(uint32_t x) {
    Both both(x);
    Left alone;
    const Left *left = x & 2 ? &both : &alone;
    return left->get();
}

uint32_t member_pointers(uint32_t x) {
    Ring ring(x);
    uint32_t (Ring::*calls[])() const = {&Ring::name, &Shape::area, &Named::name};
    uint32_t Ring::*field = x & 1 ? &Ring::radius : &Ring::letter;
    ring.*field += 100;
    return (ring.*calls[x % 3])();
}

struct Mark {
    uint32_t *log, digit;
    Mark(uint32_t &log, uint32_t digit) : log(&log), digit(digit) {
    }
    Mark(Mark &&other) noexcept : log(std::exchange(other.log, nullptr)), digit(other.digit + 1) {
    }
    ~Mark() {
        if (log)
            *log = *log * 7 + digit;
    }
};

void leave_scopes(uint32_t x, uint32_t &log) {
    Mark outer(log, 1), pair[] = {{log, 2}, {log, 3}};
    for (uint32_t i = 0; i < x % 5; i++) {
        Mark inner(log, i);
        if ((x + i) % 3 == 0)
            continue;
        Mark moved = std::move(inner);
        if (x % 7 == i)
            return;
    }
    log += x & 8 ? Mark(log, 5).digit : 0;
}

uint32_t destructors(uint32_t x) {
    uint32_t log = 0;
    leave_scopes(x, log);
    return log;
}

uint32_t placement(uint32_t x) {
    alignas(Ring) unsigned char room[sizeof(Ring)];
    Shape *shape = x % 4 ? static_cast<Shape *>(new (room) Ring(x)) : new (room) Square(5);
    uint32_t area = shape->area();
    shape->~Shape();
    return area;
}

volatile uint32_t three = 3;
uint32_t constructed;

struct Powers {
    uint32_t values[5], order = ++constructed;
    Powers() {
        for (uint32_t i = 0, power = 1; i < 5; i++, power *= three)
            values[i] = power;
    }
    ~Powers() {
        constructed--;
    }
};

Powers first, second;

uint32_t static_constructors(uint32_t x) {
    return first.values[x % 5] + 100 * first.order + 1000 * second.order;
}

uint32_t static_locals(uint32_t x) {
    if (x % 3 != 1)
        return 0;
    static Powers late;
    return late.values[x % 5] + 100 * late.order;
}

thread_local Square own_square(three);

uint32_t thread_local_objects(uint32_t x) {
    own_square.side += x;
    uint32_t area = own_square.area();
    own_square.side -= x;
    return area;
}

} // namespace

#define CASES(X)                                                                                   \
    X(virtual_calls)                                                                               \
    X(virtual_bases) X(member_pointers) X(destructors) X(placement) X(static_constructors)         \
        X(static_locals) X(thread_local_objects)
#include "harness.h"
