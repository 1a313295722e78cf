// Mutations that mostly leave a file well formed, so that it gets past the parser's first checks.
#include "tests/fuzz/fuzz.h"
#include "tests/support/support.h"

#include <ctype.h>
#include <string.h>

size_t fuzz_mutate_in_place(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff};
    struct random random = {seed};
    (void)capacity;
    if (!size || random_word(&random) % 4 == 0)
        return 0;
    size_t at = random_word(&random) % size, width = (size_t)1 << random_word(&random) % 3;
    uint32_t roll = random_word(&random);
    if (roll % 4 == 0 && at / width * width + width <= size)
        memset(bytes + at / width * width, edges[roll / 4 % sizeof edges], width);
    else
        bytes[at] += roll % 4 == 1 ? roll / 4 : roll / 4 % 9 - 4;
    return size;
}

struct span {
    const uint8_t *start;
    size_t size;
};

static bool is_in_line(uint8_t byte) {
    return byte != '\n';
}

static bool is_in_word(uint8_t byte) {
    return isalnum(byte) || byte == '_' || byte == '.' || byte == '%' || byte == '$';
}

// The run of such bytes around a random place. It may be empty.
static struct span pick(struct span text, bool (*belongs)(uint8_t), struct random *random) {
    size_t start = random_word(random) % text.size, end = start;
    while (start && belongs(text.start[start - 1]))
        start--;
    while (end < text.size && belongs(text.start[end]))
        end++;
    return (struct span){text.start + start, end - start};
}

static struct span pick_number(struct random *random) {
    static const char *const numbers[] = {
        "0",     "1",          "-1",          "3",          "31",
        "32",    "64",         "255",         "4096",       "65535",
        "65536", "0x7fffffff", "-0x80000000", "0xffffffff", "0x100000000",
        "0.5",   "32767.99",   "1e30",        "(1 << 63)",  "0x7fffffffffffffff"};
    const char *number = numbers[random_word(random) % (sizeof numbers / sizeof *numbers)];
    return (struct span){(const uint8_t *)number, strlen(number)};
}

size_t fuzz_mutate_text(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    struct random random = {seed};
    struct span text = {bytes, size};
    uint32_t roll = random_word(&random) % 8;
    if (!size || roll < 3)
        return 0;
    bool (*unit)(uint8_t) = roll < 5 ? is_in_line : is_in_word;
    struct span old = pick(text, unit, &random), new = pick(text, unit, &random);
    if (roll == 3 && new.start + new.size < bytes + size) { // add the line, with its ending
        old.size = 0;
        new.size++;
    } else if (roll <= 4) {
        new.size = 0;
    } else if (roll == 5) {
        new = pick_number(&random);
    }

    size_t before = (size_t)(old.start - bytes), new_size = size - old.size + new.size;
    struct isa_buffer rest = {0};
    isa_buffer_append(&rest, new.start, new.size);
    isa_buffer_append(&rest, old.start + old.size, size - before - old.size);
    if (new_size > capacity || rest.failed)
        new_size = 0;
    else if (rest.size)
        memcpy(bytes + before, rest.data, rest.size);
    isa_buffer_free(&rest);
    return new_size;
}
