// The checker's life, its hooks and its list of findings.
#include "emu/check/overflow.h"

#include <stdarg.h>
#include <string.h>

const char *emu_finding_name(enum emu_finding_kind kind) {
    static const char *const names[EMU_FINDING_KINDS] = {
        "unwritten-register", "unwritten-lrm",    "unwritten-ocm", "outside-buffer",
        "scatter-conflict",   "unwritten-output", "ddr-race",      "overflow"};
    return names[kind];
}

const struct emu_finding *emu_checker_finding(const struct emu_checker *checker, size_t index) {
    return index < checker->finding_count ? &checker->findings[index] : NULL;
}

void emu_checker_find_overflows(struct emu_checker *checker, enum emu_overflows which) {
    checker->overflows = which;
}

bool emu_checker_is_complete(const struct emu_checker *checker) {
    return checker->is_complete;
}

static void count_again(struct emu_checker *checker, enum emu_finding_kind kind,
                        uint32_t code_address) {
    for (size_t i = 0; i < checker->finding_count; i++)
        if (checker->findings[i].kind == kind &&
            checker->findings[i].place.code_address == code_address)
            checker->findings[i].times++;
}

void check_report(struct emu_checker *checker, enum emu_finding_kind kind, struct culprit culprit,
                  const char *format, ...) {
    uint32_t code_address = emu_code_address(culprit.index);
    // Each unwritten output is a finding of its own, though all name the same halt.
    if (checker->reported[culprit.index] >> kind & 1 && kind != EMU_FINDING_UNWRITTEN_OUTPUT) {
        count_again(checker, kind, code_address);
        return;
    }
    checker->reported[culprit.index] |= (uint8_t)(1u << kind);
    if (checker->finding_count == EMU_MAX_FINDINGS)
        return;
    const struct isa_line *line =
        isa_program_line(checker->device->kernel->program->binary, code_address);
    struct emu_finding *finding = &checker->findings[checker->finding_count++];
    *finding = (struct emu_finding){.kind = kind,
                                    .place = {.core = culprit.core,
                                              .pe = culprit.pe,
                                              .code_address = code_address,
                                              .has_address = culprit.has_address,
                                              .address = culprit.address,
                                              .file = line ? line->file : NULL,
                                              .line = line ? line->line : 0},
                                    .times = 1,
                                    .lr = culprit.lr};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->place.detail, sizeof finding->place.detail, format, arguments);
    va_end(arguments);
}

static size_t lrm_shadow_bytes(const struct emu_core *core) {
    return (size_t)emu_groups(core) * core->lrm_bytes * sizeof(uint64_t);
}

static void start_shadow(struct core_shadow *shadow, const struct emu_core *core,
                         const epu_kernel *kernel) {
    *shadow = (struct core_shadow){.fixed = shadow->fixed,
                                   .lrm = shadow->lrm,
                                   .ocm = shadow->ocm,
                                   .unknowns = shadow->unknowns,
                                   .least_sp = UINT32_MAX};
    memset(shadow->lrm, 0, lrm_shadow_bytes(core));
    bitmap_set(shadow->ocm, 0, kernel->program->binary->data_bytes);
    for (unsigned code = 0; code < ISA_REGISTER_CODES; code++)
        shadow->wholly_written[code] =
            isa_register_class(code) & (ISA_CLASS_UNIFORM | ISA_CLASS_POSITION) ||
            code == ISA_ALWAYS;
    for (size_t i = 0; i < kernel->declared->argument_count; i++)
        if (kernel->declared->arguments[i].kind >= ISA_ARGUMENT_PARAM)
            shadow->wholly_written[kernel->declared->arguments[i].slot] = true;
}

static void launch_started(void *context, epu_device *device) {
    struct emu_checker *checker = context;
    const epu_program *program = device->kernel->program;
    for (uint32_t i = 0; i < device->config.cores; i++)
        start_shadow(&checker->shadows[i], &device->cores[i], device->kernel);
    checker->finding_count = 0;
    isa_buffer_free(&checker->ddr_accesses);
    free(checker->reported);
    checker->reported = calloc(program->code.count + 1, 1);
    free(checker->excuses);
    checker->excuses = calloc(program->code.count + 1, 1);
    free(checker->stack_bindings);
    checker->stack_bindings = calloc(program->code.count + 1, sizeof *checker->stack_bindings);
    checker->is_complete = checker->reported && checker->excuses && checker->stack_bindings &&
                           (!checker->overflows || check_start_fixed(checker)) &&
                           check_load_origins(checker, program->binary) &&
                           check_start_outputs(checker) &&
                           check_start_unknowns(checker, program->binary);
}

// Most instructions compute plain numbers from plain numbers, which all PEs have long had.
static bool changes_nothing(const struct emu_checker *checker, const struct emu_core *core,
                            const struct emu_op *op) {
    const struct core_shadow *shadow = &checker->shadows[core->index];
    const struct isa_register_use *use = &op->schedule.registers;
    const origin *constants = checker->op_origins[core->state.pc].operands;
    origin any = constants[1] | constants[2] | constants[3] | shadow->origins[use->written];
    bool are_written = shadow->wholly_written[use->written];
    for (unsigned i = 0; i < use->read_count; i++) {
        any |=
            shadow->origins[use->reads[i]] | (shadow->unknowns && is_stack_pointer(use->reads[i]));
        are_written &= shadow->wholly_written[use->reads[i]];
    }
    if (shadow->unknowns)
        are_written &= !check_touches_unknowns(shadow->unknowns, use);
    return are_written && any == ORIGIN_NONE;
}

static void inspect(const struct inspection *at) {
    const struct isa_form *form = at->op->instruction.form;
    if (at->is_compiled)
        check_unknown_uses(at);
    else
        check_register_reads(at);
    if (isa_is_access(form))
        check_access(at);
    else if (form->cost == ISA_COST_MAC)
        check_mac(at);
    else if (form->action == ISA_ACTION_DMA_IN || form->action == ISA_ACTION_DMA_OUT)
        check_transfer(at);
    else if (form->work == ISA_WORK_BRANCH)
        check_follow_calls(at);
    if (at->is_compiled)
        check_pass_unknowns(at);
    else if (at->shadow->unknowns)
        at->shadow->unknowns->of_register[at->op->schedule.registers.written] = 0;
    if (at->op->schedule.registers.written != ISA_ZERO) {
        check_pass_origin(at);
        check_register_write(at);
    }
}

static void inspect_with_overflows(const struct inspection *at) {
    struct pe_set wrapped;
    if (at->is_compiled)
        check_note_fixed_variables(at);
    else if (at->shadow->unknowns)
        check_overflows_handed_on(at);
    bool has_wrapped = check_find_overflow(at, &wrapped);
    inspect(at);
    if (has_wrapped)
        check_make_unknown(at, &wrapped);
    check_pass_fixed(at);
}

static void before(void *context, const struct emu_core *core, const struct emu_op *op) {
    struct emu_checker *checker = context;
    const struct isa_form *form = op->instruction.form;
    if (!form || !checker->is_complete ||
        (form->action == ISA_ACTION_ARITHMETIC && !checker->overflows &&
         changes_nothing(checker, core, op)))
        return;
    struct pe_set on;
    check_find_active(core, op->instruction.guard, &on);
    struct core_shadow *shadow = &checker->shadows[core->index];
    bool is_compiled = shadow->unknowns && core->code->program->is_compiled[core->state.pc];
    const struct inspection at = {checker,        shadow,           core, op,
                                  core->state.pc, emu_groups(core), &on,  is_compiled};
    if (checker->overflows)
        inspect_with_overflows(&at);
    else
        inspect(&at);
}

static void barrier_passed(void *context, epu_device *device) {
    (void)device;
    check_races(context);
}

static void launch_ended(void *context, epu_device *device) {
    struct emu_checker *checker = context;
    check_races(checker);
    for (uint32_t i = 0; i < device->config.cores; i++)
        if (device->cores[i].state.status != EMU_HALTED)
            return;
    if (checker->is_complete)
        check_outputs(checker);
}

struct emu_checker *emu_checker_new(epu_device *device) {
    struct emu_checker *checker = calloc(1, sizeof *checker);
    if (!checker)
        return NULL;
    checker->device = device;
    checker->is_complete = true;
    checker->observer = (struct emu_observer){.context = checker,
                                              .launch_started = launch_started,
                                              .before = before,
                                              .barrier_passed = barrier_passed,
                                              .launch_ended = launch_ended,
                                              .ignores_time = true};
    emu_add_observer(device, &checker->observer);
    for (uint32_t i = 0; i < device->config.cores; i++) {
        struct core_shadow *shadow = &checker->shadows[i];
        shadow->lrm = malloc(lrm_shadow_bytes(&device->cores[i]));
        shadow->ocm = bitmap_new(device->config.ocm_bytes);
        if (!shadow->lrm || !shadow->ocm) {
            emu_checker_free(checker);
            return NULL;
        }
    }
    return checker;
}

void emu_checker_free(struct emu_checker *checker) {
    if (!checker)
        return;
    emu_remove_observer(checker->device, &checker->observer);
    for (size_t i = 0; i < EMU_MAX_CORES; i++) {
        free(checker->shadows[i].lrm);
        free(checker->shadows[i].ocm);
        free(checker->shadows[i].unknowns);
        check_free_fixed(&checker->shadows[i]);
    }
    for (size_t i = 0; i < ISA_MAX_BUFFERS; i++)
        free(checker->outputs[i]);
    free(checker->op_origins);
    free(checker->suspects);
    free(checker->reported);
    free(checker->excuses);
    free(checker->stack_bindings);
    isa_buffer_free(&checker->ddr_accesses);
    free(checker);
}
