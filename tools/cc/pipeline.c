// The passes, in order. `--dump=NAME` prints the function after one of them.
#include "tools/cc/back/back.h"
#include "tools/cc/import/import.h"
#include "tools/cc/passes/passes.h"

#include <string.h>

static const struct pass {
    const char *name;
    void (*run)(struct function *f);
    enum { ALWAYS, OPTIMISING, OPTIMISING_LOOPS } when;
    bool needs_cleaning;
} passes[] = {
    {"divergence", find_divergence, ALWAYS, false},
    {"remarks", remark_on_loops, ALWAYS, false},
    {"asm", expand_snippets, ALWAYS, false},
    {"predicate", predicate, ALWAYS, true},
    {"memory", lower_memory, ALWAYS, true},
    {"gathers", gather_into_lrm, OPTIMISING, true},
    {"hoist", hoist, OPTIMISING_LOOPS, false},
    {"loops", make_hardware_loops, OPTIMISING_LOOPS, true},
    {"strength", reduce_strength, OPTIMISING_LOOPS, true},
    {"hoist", hoist, OPTIMISING_LOOPS, false},
    {"unroll", unroll, OPTIMISING_LOOPS, true},
    {"addresses", take_addresses_apart, OPTIMISING, false},
    {"calls", bind_calls, ALWAYS, false},
    {"combine", combine, OPTIMISING, false},
    {"select", select_forms, ALWAYS, true},
    {"hoist", hoist, OPTIMISING_LOOPS, true},
    {"copies", leave_ssa, ALWAYS, false},
    {"schedule", schedule, OPTIMISING, false},
    {"allocate", allocate_registers, ALWAYS, false},
};

void check_dump_name(struct compiler *compiler, const char *name) {
    const char *known = " all clang llvm import ";
    for (const struct pass *pass = passes; pass < passes + ISA_COUNT(passes); pass++)
        if (!strstr(known, format(compiler, " %s ", pass->name)))
            known = format(compiler, "%s%s ", known, pass->name);
    if (!strstr(known, format(compiler, " %s ", name)))
        fail(compiler, NULL, "--dump takes one of:%s", known);
}

void compile_variant(struct compiler *compiler, struct variant *variant) {
    bool varies = !variant->kernel && returns_varying(compiler, variant);
    struct function *f = import_function(compiler, variant);
    if (!variant->kernel)
        assign_registers(compiler, &variant->convention, assembly_registers(variant->function),
                         variant->signature, varies, function_place(compiler, variant->function));
    dump(f, "import");
    for (const struct pass *pass = passes; pass < passes + ISA_COUNT(passes); pass++) {
        if (pass->when != ALWAYS &&
            (!compiler->options.optimise || (pass->when == OPTIMISING_LOOPS && !f->loops.count)))
            continue;
        pass->run(f);
        if (pass->needs_cleaning)
            clean(f);
        dump(f, pass->name);
    }
    emit_function(f);
    map_clear(compiler, &f->floating);
}
