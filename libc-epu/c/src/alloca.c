// Arrays of variable length, and alloca. They take the other end of the stack's memory, so that
// frames keep fixed sizes. The compiler calls these, and checks that frames stay clear of them.
#include <epu/pe.h>

enum { LRM_TAG = 0x20000000 };

// Each PE has its own count, as its arrays may have their own lengths.
_Thread_local uint32_t __epu_lrm_taken;
// In a program that runs on the scalar unit: the lowest address that the OCM stack may reach.
extern uint32_t __epu_stack_limit;

static uint32_t *mark(void) {
    return __epu_serial() ? &__epu_stack_limit : &__epu_lrm_taken;
}

void *__epu_stacksave(void) {
    return (void *)*mark();
}

void __epu_stackrestore(void *saved) {
    *mark() = (uint32_t)saved;
}

void *__epu_alloca(uint32_t count, uint32_t size, uint32_t alignment) {
    uint64_t bytes = (uint64_t)count * size;
    uint32_t top;
    if (__epu_serial()) {
        uint32_t start = (__epu_stack_limit + alignment - 1) & -alignment;
        __asm__ volatile("mov %s0, sp" : "=r"(top));
        epu_assert(start + bytes <= top, "out of stack in OCM: this array is too long");
        __epu_stack_limit = start + (uint32_t)bytes;
        return (void *)start;
    }
    __asm__ volatile("mov %s0, s55" : "=r"(top));
    uint64_t taken = (__epu_lrm_taken + bytes + alignment - 1) & -(uint64_t)alignment;
    epu_assert(top + taken <= (uint32_t)lrm_size(), "out of LRM stack: this array is too long");
    __epu_lrm_taken = (uint32_t)taken;
    return (void *)(LRM_TAG + lrm_size() - (uint32_t)taken);
}
