#include "tools/debug/core/run/points.h"

#include "tools/debug/core/c/spell.h"

#include <stdlib.h>
#include <string.h>

static void free_point(struct point *point) {
    free(point->text);
    free(point->condition);
    free(point->commands);
    free(point->message);
    isa_buffer_free(&point->sites);
    isa_buffer_free(&point->accesses);
    free(point);
}

static struct scope scope_of_site(const struct point *point, const struct emu_core *core,
                                  const struct site *site) {
    return scope_at(&point->scope, core, site->pc, site->expansion);
}

static bool check_condition(struct debugger *debugger, const struct point *point,
                            const char *condition) {
    struct scope scope = point->scope;
    if (point->program != debugger->kernel->program)
        return debug_fail(debugger, "number %d belongs to another program", point->number);
    if (!point->kinds)
        scope = scope_of_site(point, scope.core, (const struct site *)point->sites.data);
    return expression_check(&scope, condition,
                            point->kinds ? &(struct change){.type = point->type} : NULL,
                            &debugger->error);
}

bool points_set_condition(struct debugger *debugger, struct point *point, const char *condition) {
    if (condition && !check_condition(debugger, point, condition))
        return false;
    free(point->condition);
    point->condition = condition ? strdup(condition) : NULL;
    return !condition || point->condition || debug_fail_for_memory(debugger);
}

static struct point make_point(const struct debugger *debugger) {
    return (struct point){.is_enabled = true,
                          .kernel = debugger->kernel,
                          .program = debugger->kernel->program,
                          .scope = debugger->scope};
}

struct point points_make_watch(const struct debugger *debugger, struct place place,
                               unsigned kinds) {
    struct point point = make_point(debugger);
    point.place = place;
    point.kinds = kinds;
    // Its names keep their meaning while the core is in other functions.
    point.scope.call.lrm_stack = scope_stack_pointer(&debugger->scope, ISA_STACK_REGISTER);
    point.scope.call.ocm_stack = scope_stack_pointer(&debugger->scope, ISA_SP);
    point.scope.has_stacks = true;
    point.scope.is_caller = false;
    point.type = c_name_place(&debugger->scope, &place, NULL);
    return point;
}

static struct point *add(struct debugger *debugger, struct point model, const char *text,
                         const char *condition) {
    struct point *point = malloc(sizeof *point);
    if (!point) {
        isa_buffer_free(&model.sites);
        isa_error_set(&debugger->error, "out of memory");
        return NULL;
    }
    *point = model;
    bool is_sound =
        ((point->text = strdup(text)) || debug_fail_for_memory(debugger)) &&
        (point->kinds || point->sites.size || location_find(debugger, text, &point->sites)) &&
        points_set_condition(debugger, point, condition);
    if (!is_sound) {
        free_point(point);
        return NULL;
    }
    point->number = ++debugger->last_point;
    struct point **end = &debugger->points;
    while (*end)
        end = &(*end)->next;
    return *end = point;
}

struct point *points_add_break(struct debugger *debugger, const char *location,
                               const char *condition) {
    return add(debugger, make_point(debugger), location, condition);
}

struct point *points_add_line_break(struct debugger *debugger, struct statement line,
                                    const char *condition) {
    struct point model = make_point(debugger);
    char text[256];
    snprintf(text, sizeof text, "%.240s:%u", line.file, line.line);
    if (location_find_line(debugger, line, &model.sites))
        return add(debugger, model, text, condition);
    isa_buffer_free(&model.sites);
    return NULL;
}

struct point *points_add_watch(struct debugger *debugger, const char *place, unsigned kinds,
                               const char *condition) {
    struct place found;
    if (!expression_writable_place(&debugger->scope, place, &found, &debugger->error))
        return NULL;
    if (found.kind == PLACE_VARIABLE && kinds != ACCESS_WRITE) {
        isa_error_set(&debugger->error, "`%s` is not in memory, so only its changes can be watched",
                      place);
        return NULL;
    }
    return add(debugger, points_make_watch(debugger, found, kinds), place, condition);
}

void points_delete(struct debugger *debugger, struct point *point) {
    struct point **link = &debugger->points;
    while (*link != point)
        link = &(*link)->next;
    *link = point->next;
    free_point(point);
}

// A buffer's number, and what lies at an LRM address, mean something else in another kernel.
static bool is_active(const struct debugger *debugger, const struct point *point) {
    if (!point->is_enabled || point->program != debugger->kernel->program)
        return false;
    if (!point->kinds || point->place.kind == PLACE_OCM)
        return true;
    return point->kernel == debugger->kernel &&
           place_check(debugger->scope.core, &point->place, NULL);
}

// Outside its scope a named register belongs to other names, unless it carries a call's argument.
static bool is_watched_at(const struct point *point, uint32_t pc) {
    const struct isa_register_name *named = point->place.named;
    return !named || (emu_code_address(pc) >= named->start && emu_code_address(pc) < named->end) ||
           names_is_argument_register(named->reg);
}

static bool wants(const struct debugger *debugger, const struct point *point, uint32_t pc) {
    if (!is_active(debugger, point))
        return false;
    if (!point->kinds)
        return location_site_at(&point->sites, pc);
    if (point->place.kind == PLACE_VARIABLE)
        return tracker_next_marker(debugger->code, pc, (int32_t)point->place.slot, NULL);
    return is_watched_at(point, pc) &&
           access_is_possible(&debugger->code->ops[pc], &point->place, point->kinds);
}

bool points_want(const struct debugger *debugger, const struct point *list, uint32_t pc) {
    while (list && !wants(debugger, list, pc))
        list = list->next;
    return list;
}

static bool test(struct debugger *debugger, struct point *point, const struct scope *scope,
                 const struct change *change) {
    epu_error cause;
    point->verdict = (struct verdict){true, PLACE_ANY_PE};
    return !point->condition ||
           expression_test(scope, point->condition, change, &point->verdict, &cause) ||
           debug_fail(debugger, "in the condition of %s %d: %s",
                      point->kinds ? "watchpoint" : "breakpoint", point->number, cause.message);
}

// Keeps the accesses that satisfy the point, each tested in the PE that made it.
static bool filter_accesses(struct debugger *debugger, struct point *point) {
    struct scope scope = point->scope;
    scope.core = point->accessor.core;
    scope.has_own_pes = true;
    struct access *kept = (struct access *)point->accesses.data;
    EACH_ITEM (const struct access, access, &point->accesses) {
        if (point->needs_change && !access_changes(access))
            continue;
        scope.pes = access->pe == EMU_SCALAR_UNIT
                        ? point->scope.pes
                        : selection_of_one(scope.core->n, (uint32_t)access->pe);
        struct change change = {access->change.old, access->change.new, point->type};
        if (!test(debugger, point, &scope, &change))
            return false;
        if (point->verdict.holds)
            *kept++ = *access;
    }
    point->accesses.size = (size_t)((char *)kept - point->accesses.data);
    return true;
}

// In C, a line that the selected PEs do not come to is not run, as far as the user can tell.
static bool test_break(struct debugger *debugger, struct point *point,
                       const struct emu_core *core) {
    struct scope scope =
        scope_of_site(point, core, location_site_at(&point->sites, core->state.pc));
    if (map_is_c(core->code, scope.pc) && !pe_is_any_on(&scope))
        return true;
    if (!test(debugger, point, &scope, NULL))
        return false;
    point->has_fired = point->verdict.holds;
    return true;
}

// A variable without a home changes on coming to a marker, and not by any instruction.
static bool test_variable(struct debugger *debugger, struct point *point,
                          const struct emu_core *core) {
    uint32_t pc = core->state.pc;
    point->accesses.size = 0;
    if (core != point->scope.core)
        return true;
    point->accessor = scope_at(&point->scope, core, pc, map_expansion(core->code, pc));
    point->accessor_steps = core->state.steps;
    if (!access_list_changes(&point->accessor, &point->place, &point->accesses))
        return debug_fail_for_memory(debugger);
    if (point->accesses.size && !filter_accesses(debugger, point))
        return false;
    point->has_fired = point->accesses.size;
    return true;
}

bool points_test_breaks(struct debugger *debugger, struct point *list, bool *fired) {
    const struct emu_core *core = debugger->history.next;
    for (struct point *point = list; point; point = point->next) {
        if ((point->kinds && point->place.kind != PLACE_VARIABLE) || point->log ||
            !wants(debugger, point, core->state.pc))
            continue;
        if (!(point->kinds ? test_variable : test_break)(debugger, point, core))
            return false;
        *fired |= point->has_fired;
    }
    return true;
}

static bool write_log(struct debugger *debugger, struct point *point) {
    const struct emu_core *core = debugger->history.next;
    if (!test_break(debugger, point, core))
        return false;
    if (!point->has_fired)
        return true;
    point->has_fired = false;
    point->hits++;
    if (point->to_ignore) {
        point->to_ignore--;
        return true;
    }
    struct scope scope =
        scope_of_site(point, core, location_site_at(&point->sites, core->state.pc));
    return point->log(debugger, point, &scope);
}

bool points_write_logs(struct debugger *debugger, struct point *list) {
    for (struct point *point = list; point; point = point->next)
        if (point->log && wants(debugger, point, debugger->history.next->state.pc) &&
            !write_log(debugger, point))
            return false;
    return true;
}

static void prepare_watch(const struct debugger *debugger, struct point *point) {
    const struct emu_core *core = debugger->history.next;
    uint32_t pc = core->state.pc;
    point->accesses.size = 0;
    if (!wants(debugger, point, pc) ||
        (core != point->scope.core && point->place.kind != PLACE_DDR))
        return;
    access_list(core, &point->place, point->scope.pes, point->kinds, &point->accesses);
    point->accessor_steps = core->state.steps;
    if (point->accesses.size)
        point->accessor = scope_at(&point->scope, core, pc, map_expansion(core->code, pc));
}

bool points_test_watches(struct debugger *debugger, struct point *list, bool *fired) {
    const struct emu_core *core = debugger->history.next;
    uint64_t steps = core->state.steps;
    for (struct point *point = list; point; point = point->next)
        if (point->kinds && point->place.kind != PLACE_VARIABLE)
            prepare_watch(debugger, point);
    tracker_pass(debugger);
    emu_history_run(&debugger->history, 1);
    for (struct point *point = list; point && core->state.steps > steps; point = point->next) {
        if (point->accesses.failed) {
            isa_buffer_free(&point->accesses);
            return debug_fail_for_memory(debugger);
        }
        if (!point->accesses.size || point->place.kind == PLACE_VARIABLE)
            continue;
        access_finish(core, &point->place, &point->accesses);
        if (!filter_accesses(debugger, point))
            return false;
        point->has_fired = point->accesses.size;
        *fired |= point->has_fired;
    }
    return true;
}

bool points_ignore_hits(struct point *list) {
    bool any = false;
    for (struct point *point = list; point; point = point->next) {
        if (point->has_fired && point->to_ignore) {
            point->to_ignore--;
            point->hits++;
            point->has_fired = false;
        }
        any |= point->has_fired;
    }
    return any;
}

void points_forget_hits(struct point *list) {
    for (struct point *point = list; point; point = point->next)
        point->has_fired = false;
}
