// What C++ programs call, under the Itanium ABI's names for a 32-bit size_t.
#include <epu/base.h>
#include <stdlib.h>

static void *demand(void *memory) {
    epu_assert(memory, "new: out of OCM");
    return memory;
}

// Each comes for one object and for an array.
#define NEW(name, suffix, result, ...)                                                             \
    void *new_##name(__VA_ARGS__) __asm__("_Znwj" suffix);                                         \
    void *new_array_##name(__VA_ARGS__) __asm__("_Znaj" suffix);                                   \
    void *new_##name(__VA_ARGS__) {                                                                \
        return result;                                                                             \
    }                                                                                              \
    void *new_array_##name(__VA_ARGS__) {                                                          \
        return result;                                                                             \
    }
#define DELETE(name, suffix, ...)                                                                  \
    void delete_##name(__VA_ARGS__) __asm__("_ZdlPv" suffix);                                      \
    void delete_array_##name(__VA_ARGS__) __asm__("_ZdaPv" suffix);                                \
    void delete_##name(__VA_ARGS__) {                                                              \
        delete_plain(memory);                                                                      \
    }                                                                                              \
    void delete_array_##name(__VA_ARGS__) {                                                        \
        delete_array_plain(memory);                                                                \
    }
#define UNUSED __attribute__((unused))

// The others go through these, which a program may replace.
void *new_plain(size_t bytes) __asm__("_Znwj");
void *new_array_plain(size_t bytes) __asm__("_Znaj");
void delete_plain(void *memory) __asm__("_ZdlPv");
void delete_array_plain(void *memory) __asm__("_ZdaPv");

void *new_plain(size_t bytes) {
    return demand(malloc(bytes));
}

void *new_array_plain(size_t bytes) {
    return new_plain(bytes);
}

void delete_plain(void *memory) {
    free(memory);
}

void delete_array_plain(void *memory) {
    delete_plain(memory);
}

const char nothrow_tag __asm__("_ZSt7nothrow") = 0;

NEW(nothrow, "RKSt9nothrow_t", malloc(bytes), size_t bytes, const void *tag UNUSED)
NEW(aligned, "St11align_val_t", demand(aligned_alloc(alignment, bytes)), size_t bytes,
    size_t alignment)
NEW(aligned_nothrow, "St11align_val_tRKSt9nothrow_t", aligned_alloc(alignment, bytes), size_t bytes,
    size_t alignment, const void *tag UNUSED)
DELETE(sized, "j", void *memory, size_t bytes UNUSED)
DELETE(aligned, "St11align_val_t", void *memory, size_t alignment UNUSED)
DELETE(sized_aligned, "jSt11align_val_t", void *memory, size_t bytes UNUSED,
       size_t alignment UNUSED)

#define TRAP(name, message)                                                                        \
    void name(void) {                                                                              \
        epu_assert(false, message);                                                                \
        __builtin_unreachable();                                                                   \
    }

void terminate(void) __asm__("_ZSt9terminatev");
void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");

TRAP(__cxa_pure_virtual, "a pure virtual function was called")
TRAP(__cxa_deleted_virtual, "a deleted virtual function was called")
TRAP(__epu_library_error, "the C++ library would have thrown an exception")
TRAP(terminate, "std::terminate was called")
TRAP(throw_bad_alloc, "new: out of OCM")

// A static local is made by the PEs that reach it first.
int __cxa_guard_acquire(const char *guard) {
    return !*guard;
}

void __cxa_guard_release(char *guard) {
    *guard = 1;
}
