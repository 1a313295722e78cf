// The passes, in order. `--dump=NAME` prints the function after one of them.
#include "tools/cc/back/back.h"
#include "tools/cc/import/import.h"
#include "tools/cc/passes/passes.h"

static const struct pass {
    const char *name;
    void (*run)(struct function *f);
    bool only_optimises, needs_cleaning;
} passes[] = {
    {"divergence", find_divergence, false, false},
    {"asm", expand_snippets, false, false},
    {"predicate", predicate, false, true},
    {"memory", lower_memory, false, true},
    {"hoist", hoist, true, true},
    {"loops", make_hardware_loops, true, true},
    {"strength", reduce_strength, true, true},
    {"hoist", hoist, true, false},
    {"unroll", unroll, true, true},
    {"calls", bind_calls, false, false},
    {"combine", combine, true, false},
    {"select", select_forms, false, true},
    {"hoist", hoist, true, true},
    {"copies", leave_ssa, false, false},
    {"schedule", schedule, true, false},
    {"allocate", allocate_registers, false, false},
};

void compile_variant(struct compiler *compiler, struct variant *variant) {
    bool varies = !variant->kernel && returns_varying(compiler, variant);
    struct function *f = import_function(compiler, variant);
    if (!variant->kernel)
        assign_registers(compiler, &variant->convention, assembly_registers(variant->function),
                         variant->signature, varies, function_place(compiler, variant->function));
    dump(f, "import");
    for (const struct pass *pass = passes; pass < passes + ISA_COUNT(passes); pass++) {
        if (pass->only_optimises && !compiler->options.optimise)
            continue;
        pass->run(f);
        if (pass->needs_cleaning)
            clean(f);
        dump(f, pass->name);
    }
    emit_function(f);
    map_clear(compiler, &f->floating);
}
