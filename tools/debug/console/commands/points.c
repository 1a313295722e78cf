// The commands that set, change and list breakpoints and watchpoints.
#include "tools/debug/core/run/points.h"
#include "tools/base/style.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_sites(const struct debugger *debugger, const struct point *point) {
    size_t count = point->sites.size / sizeof(struct site);
    const struct site *first = (const struct site *)point->sites.data;
    if (point->program == debugger->kernel->program)
        report_frame(debugger, first->pc, first->expansion);
    else
        printf("%s, in another program", point->text);
    if (count > 1)
        printf(", and %zu more place%s", count - 1, plural(count - 1));
}

void command_announce_point(const struct debugger *debugger, const char *kind,
                            const struct point *point) {
    printf("%s %d in ", kind, point->number);
    print_sites(debugger, point);
    putchar('\n');
}

static bool set_break(struct debugger *debugger, char *arguments, bool is_temporary) {
    const char *condition = text_split_at_word(arguments, "if");
    struct point *point = points_add_break(debugger, arguments, condition);
    if (!point)
        return false;
    point->is_temporary = is_temporary;
    command_announce_point(debugger, is_temporary ? "Temporary breakpoint" : "Breakpoint", point);
    return true;
}

bool command_break(struct debugger *debugger, char *arguments) {
    return set_break(debugger, arguments, false);
}

bool command_tbreak(struct debugger *debugger, char *arguments) {
    return set_break(debugger, arguments, true);
}

static const char *watched_accesses(const struct point *point) {
    static const char *const names[] = {"", "reads of", "writes to", "accesses to"};
    return point->needs_change ? "changes of" : names[point->kinds];
}

static void print_watched(const struct debugger *debugger, const struct point *point) {
    uint32_t pes = selection_count(point->scope.pes);
    printf("%s %s", watched_accesses(point), point->text);
    if (place_is_grid(&point->place) && pes < point->scope.core->pes)
        printf(" in %u PE%s", pes, plural(pes));
    if (debugger->device->config.cores > 1 && point->place.kind != PLACE_DDR)
        printf(" on core %u", point->scope.core->index);
}

static bool set_watch(struct debugger *debugger, char *arguments, unsigned kinds) {
    bool needs_change = kinds == ACCESS_WRITE && text_take(&arguments, "-changes");
    const char *condition = text_split_at_word(arguments, "if");
    if (!*arguments)
        return debug_fail(debugger, "name a register, a buffer or an element of memory to watch");
    struct point *point = points_add_watch(debugger, arguments, kinds, condition);
    if (!point)
        return false;
    point->needs_change = needs_change;
    printf("Watchpoint %d: ", point->number);
    print_watched(debugger, point);
    putchar('\n');
    return true;
}

bool command_watch(struct debugger *debugger, char *arguments) {
    return set_watch(debugger, arguments, ACCESS_WRITE);
}

bool command_rwatch(struct debugger *debugger, char *arguments) {
    return set_watch(debugger, arguments, ACCESS_READ);
}

bool command_awatch(struct debugger *debugger, char *arguments) {
    return set_watch(debugger, arguments, ACCESS_READ | ACCESS_WRITE);
}

// ---- Points by number

static struct point *point_numbered(struct debugger *debugger, long number) {
    struct point *point = debugger->points;
    while (point && point->number != number)
        point = point->next;
    if (!point)
        isa_error_set(&debugger->error, "there is no breakpoint or watchpoint %ld", number);
    return point;
}

// A number, or a range such as 2-4.
static bool take_numbers(struct debugger *debugger, char **arguments, long *first, long *last) {
    char *word = text_take_word(arguments), *end;
    *first = *last = strtol(word, &end, 10);
    if (end > word && *end == '-')
        *last = strtol(end + 1, &end, 10);
    if (end == word || *end || *last < *first)
        return debug_fail(debugger, "`%s` is not the number of a breakpoint or watchpoint", word);
    return *first < *last || point_numbered(debugger, *first);
}

static struct point *take_point(struct debugger *debugger, char **arguments) {
    long first, last;
    return take_numbers(debugger, arguments, &first, &last) ? point_numbered(debugger, first)
                                                            : NULL;
}

enum point_action { DELETE, ENABLE, DISABLE };

// No numbers mean all.
static bool change_points(struct debugger *debugger, char *arguments, enum point_action action) {
    text_take(&arguments, "breakpoints");
    do {
        long first = 1, last = debugger->last_point;
        if (*arguments && !take_numbers(debugger, &arguments, &first, &last))
            return false;
        for (struct point *point = debugger->points, *next; point; point = next) {
            next = point->next;
            if (point->number < first || point->number > last)
                continue;
            point->is_enabled = action == ENABLE;
            if (action == DELETE)
                points_delete(debugger, point);
        }
    } while (*arguments);
    return true;
}

bool command_delete(struct debugger *debugger, char *arguments) {
    if (text_take(&arguments, "display"))
        return command_undisplay(debugger, arguments);
    return change_points(debugger, arguments, DELETE);
}

bool command_enable(struct debugger *debugger, char *arguments) {
    return change_points(debugger, arguments, ENABLE);
}

bool command_disable(struct debugger *debugger, char *arguments) {
    return change_points(debugger, arguments, DISABLE);
}

static bool stops_at_any(const struct point *point, const struct isa_buffer *sites) {
    EACH_ITEM (const struct site, site, sites)
        if (location_site_at(&point->sites, site->pc))
            return true;
    return false;
}

static bool clear_sites(struct debugger *debugger, const struct isa_buffer *sites) {
    bool found = false;
    for (struct point *point = debugger->points, *next; point; point = next) {
        next = point->next;
        if (point->program == debugger->kernel->program && stops_at_any(point, sites)) {
            printf("Deleted breakpoint %d\n", point->number);
            points_delete(debugger, point);
            found = true;
        }
    }
    return found || debug_fail(debugger, "there is no breakpoint there");
}

bool command_clear(struct debugger *debugger, char *arguments) {
    struct isa_buffer sites = {0};
    bool cleared = location_find(debugger, arguments, &sites) && clear_sites(debugger, &sites);
    isa_buffer_free(&sites);
    return cleared;
}

bool command_condition(struct debugger *debugger, char *arguments) {
    struct point *point = take_point(debugger, &arguments);
    return point && points_set_condition(debugger, point, *arguments ? arguments : NULL);
}

bool command_ignore(struct debugger *debugger, char *arguments) {
    struct point *point = take_point(debugger, &arguments);
    int64_t count;
    if (!point || !expression_scalar(&debugger->scope, arguments, &count, &debugger->error))
        return false;
    point->to_ignore = count > 0 ? (uint64_t)count : 0;
    return true;
}

bool command_commands(struct debugger *debugger, char *arguments) {
    struct point *point = *arguments ? take_point(debugger, &arguments)
                                     : point_numbered(debugger, debugger->last_point);
    struct isa_buffer body = {0};
    if (point && point->log)
        return debug_fail(debugger, "number %d never stops, so it cannot have commands",
                          point->number);
    if (!point || !command_read_block(debugger, "commands", &body, NULL)) {
        isa_buffer_free(&body);
        return false;
    }
    free(point->commands);
    point->commands = body.data;
    return true;
}

static void print_point(const struct debugger *debugger, const struct point *point) {
    printf("%-3d %s", point->number,
           point->kinds ? "watchpoint for "
           : point->log ? "dprintf in "
                        : "breakpoint in ");
    if (point->kinds)
        print_watched(debugger, point);
    else
        print_sites(debugger, point);
    printf("%s%s\n", point->is_temporary ? " (temporary)" : "",
           point->is_enabled ? "" : " (disabled)");
    if (point->log)
        printf("        prints %s\n", point->message);
    if (point->condition)
        printf("        if %s\n", point->condition);
    if (point->hits)
        printf("        hit %" PRIu64 " time%s\n", point->hits, plural(point->hits));
    if (point->to_ignore)
        printf("        ignores the next %" PRIu64 "\n", point->to_ignore);
    for (const char *line = point->commands; line && *line; line += strcspn(line, "\n") + 1)
        printf("        > %.*s\n", (int)strcspn(line, "\n"), line);
}

bool command_info_breakpoints(struct debugger *debugger, char *arguments) {
    if (!command_takes_nothing(debugger, arguments))
        return false;
    if (!debugger->points)
        printf("There are no breakpoints or watchpoints.\n");
    for (const struct point *point = debugger->points; point; point = point->next)
        print_point(debugger, point);
    return true;
}
