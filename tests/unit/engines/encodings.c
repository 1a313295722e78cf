// Encoding host instructions is a third of a long run of random programs, and most come up again
// and again. So the linker sends the translator's calls of Zydis here, where answers are kept.
#ifdef EMU_HAS_TRANSLATOR

#include <Zydis/Encoder.h>
#include <string.h>

enum { ANSWERS = 1 << 14 };

ZyanStatus encode(const ZydisEncoderRequest *request, void *bytes,
                  ZyanUSize *length) __asm__("__real_ZydisEncoderEncodeInstruction");
ZyanStatus recall(const ZydisEncoderRequest *request, void *bytes,
                  ZyanUSize *length) __asm__("__wrap_ZydisEncoderEncodeInstruction");

// A request takes 400 bytes, too many for the host's cache, so a hash stands for it.
struct answer {
    uint64_t hash;
    uint8_t length, bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
};

static uint64_t hash_between(const void *start, const void *end, uint64_t salt) {
    uint64_t hash = 0;
    for (const char *at = start; at < (const char *)end; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        salt += 0x9e3779b97f4a7c15;
        unsigned __int128 product = (unsigned __int128)(word ^ salt) * (word + (salt >> 1));
        hash += (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return hash;
}

static uint64_t hash_of(const ZydisEncoderRequest *request) {
    return hash_between(request, request->operands + request->operand_count, 0) +
           hash_between(&request->evex, request + 1, 0xbf58476d1ce4e5b9);
}

ZyanStatus recall(const ZydisEncoderRequest *request, void *bytes, ZyanUSize *length) {
    static struct answer answers[ANSWERS]; // these tests run their cores on one thread
    uint64_t hash = hash_of(request);
    struct answer *answer = &answers[hash % ANSWERS];
    if (answer->hash == hash && answer->length <= *length) {
        memcpy(bytes, answer->bytes, *length = answer->length);
        return ZYAN_STATUS_SUCCESS;
    }
    ZyanStatus status = encode(request, bytes, length);
    if (ZYAN_SUCCESS(status)) {
        answer->hash = hash;
        memcpy(answer->bytes, bytes, answer->length = *length);
    }
    return status;
}

#endif
