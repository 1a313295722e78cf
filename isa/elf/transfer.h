// The pieces from which a stream's tables are described. Each writes its field, or reads it.
#ifndef ISA_ELF_TRANSFER_H
#define ISA_ELF_TRANSFER_H

#include "isa/elf/stream.h"

#include <string.h>

static inline void require(struct isa_stream *stream, bool condition) {
    stream->damaged |= !condition;
}

static inline uint64_t get_unsigned(struct isa_stream *stream) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && stream->position < stream->bytes.count; shift += 7) {
        uint8_t byte = stream->bytes.items[stream->position++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    stream->damaged = true;
    return 0;
}

// Writes `value` and returns it, or returns what it reads.
static inline uint64_t transfer(struct isa_stream *stream, uint64_t value, uint64_t greatest) {
    if (!stream->reading) {
        isa_put_unsigned(stream, value);
        return value;
    }
    value = get_unsigned(stream);
    require(stream, value <= greatest);
    return stream->damaged ? 0 : value;
}

#define NUMBER(field, greatest)                                                                    \
    ((field) = (__typeof__(field))transfer(stream, (uint64_t)(field), greatest))

// An index below `count`, or ISA_NO_INDEX.
static inline void transfer_index(struct isa_stream *stream, int32_t *index, size_t count) {
    *index = (int32_t)transfer(stream, (uint64_t)*index + 1, count) - 1;
}

static inline void transfer_text(struct isa_stream *stream, const char **text) {
    if (!stream->reading) {
        isa_put_text(stream, *text);
        return;
    }
    size_t left = stream->bytes.count - stream->position;
    const char *start = (const char *)stream->bytes.items + stream->position;
    size_t length = strnlen(start, left);
    require(stream, length < left);
    *text = stream->damaged ? "" : start;
    stream->position += stream->damaged ? 0 : length + 1;
}

static inline void transfer_register(struct isa_stream *stream, uint8_t *reg) {
    NUMBER(*reg, ISA_REGISTER_CODES - 1);
    require(stream, isa_register_class(*reg) != 0);
}

// Every item takes a byte or more, which bounds what a damaged count can allocate.
#define TABLE(vector)                                                                              \
    do {                                                                                           \
        NUMBER((vector)->count, stream->bytes.count - stream->position);                           \
        if (stream->reading) {                                                                     \
            (vector)->capacity = (vector)->count;                                                  \
            (vector)->items =                                                                      \
                isa_pool_array(stream->pool, __typeof__(*(vector)->items), (vector)->count);       \
        }                                                                                          \
    } while (0)

#endif
