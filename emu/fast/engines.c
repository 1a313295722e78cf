#include "emu/fast/engines.h"

#include "emu/fast/simd/handlers.h"
#include "emu/reference/reference.h"

static const struct {
    enum emu_vectors widest;
    bool translates;
} engines[EMU_ENGINES] = {
    [EPU_ENGINE_FAST] = {EMU_AVX512, true},
    [EPU_ENGINE_REFERENCE] = {EMU_AVX512, false}, // for the profiler's counting alone
    [EPU_ENGINE_INTERPRETER] = {EMU_AVX512, false},
    [EPU_ENGINE_PORTABLE] = {EMU_PORTABLE_VECTORS, false},
    [EPU_ENGINE_FAST_AVX2] = {EMU_AVX2, true},
    [EPU_ENGINE_INTERPRETER_AVX2] = {EMU_AVX2, false},
};

static const struct {
    emu_engine_chooser *choose;
    const struct emu_counting *counting;
} variants[] = {
    [EMU_PORTABLE_VECTORS] = {emu_choose_handler_portable, &emu_counting_portable},
#ifdef __x86_64__
    [EMU_AVX2] = {emu_choose_handler_avx2, &emu_counting_avx2},
    [EMU_AVX512] = {emu_choose_handler_avx512, &emu_counting_avx512},
#endif
};

// Processors that have the first of a set mostly have the rest, but a virtual machine may hide any.
static enum emu_vectors host_vectors(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("popcnt"))
        return EMU_PORTABLE_VECTORS;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512vnni");
    return has_avx512 ? EMU_AVX512 : EMU_AVX2;
#else
    return EMU_PORTABLE_VECTORS;
#endif
}

enum emu_vectors emu_engine_vectors(epu_engine engine) {
    enum emu_vectors host = host_vectors();
    return host < engines[engine].widest ? host : engines[engine].widest;
}

bool emu_engine_translates(epu_engine engine) {
    return engines[engine].translates && emu_engine_vectors(engine) != EMU_PORTABLE_VECTORS;
}

static emu_handler *choose_reference(const struct isa_instruction *instruction, uint32_t side) {
    (void)side;
    return emu_reference_handler(instruction);
}

emu_engine_chooser *emu_engine_handlers(epu_engine engine) {
    return engine == EPU_ENGINE_REFERENCE ? choose_reference
                                          : variants[emu_engine_vectors(engine)].choose;
}

const struct emu_counting *emu_engine_counting(epu_engine engine) {
    return variants[emu_engine_vectors(engine)].counting;
}
