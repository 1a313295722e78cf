// `pe`, which selects the PEs that other commands act on.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <string.h>

static bool parse_index(struct debugger *debugger, const char *text, const char *what,
                        uint32_t limit, uint32_t *index) {
    int64_t value;
    if (!expression_scalar(&debugger->scope, text, &value, &debugger->error))
        return false;
    *index = (uint32_t)value;
    return (value >= 0 && value < limit) ||
           debug_fail(debugger, "there is no %s %" PRId64 "; the last is %u", what, value,
                      limit - 1);
}

// INDEX, FIRST..LAST or *
static bool parse_span(struct debugger *debugger, char *text, const char *what,
                       struct range *span) {
    uint32_t n = debugger->scope.core->n;
    char *dots = strstr(text, "..");
    *span = (struct range){0, n};
    if (strcmp(text, "*") == 0)
        return true;
    if (dots)
        *dots = '\0';
    if (!parse_index(debugger, text, what, n, &span->first) ||
        !parse_index(debugger, dots ? dots + 2 : text, what, n, &span->end))
        return false;
    return span->first < ++span->end ||
           debug_fail(debugger, "the first %s is after the last", what);
}

static bool parse_selection(struct debugger *debugger, char *text, struct selection *pes) {
    const struct emu_core *core = debugger->scope.core;
    char *columns = text_split(text, ",");
    uint32_t pe;
    if (columns)
        return parse_span(debugger, text, "row", &pes->rows) &&
               parse_span(debugger, columns, "column", &pes->columns);
    *pes = selection_of_all(core->n);
    if (strcasecmp(text, "all") == 0)
        return true;
    if (strstr(text, ".."))
        return debug_fail(debugger, "give rows and columns, as in `pe 0..3, 4..7`");
    if (!parse_index(debugger, text, "PE", core->pes, &pe))
        return false;
    *pes = selection_of_one(core->n, pe);
    return true;
}

bool command_pe(struct debugger *debugger, char *arguments) {
    struct selection pes = debugger->scope.pes;
    if (*arguments && !parse_selection(debugger, arguments, &pes))
        return false;
    debugger->scope.pes = pes;
    printf("Selected ");
    if (selection_count(pes) == debugger->scope.core->pes)
        printf("all %u PEs", selection_count(pes));
    else if (selection_count(pes) == 1)
        report_pe(debugger, (int32_t)selection_pe(pes, debugger->scope.core->n, 0));
    else
        printf("rows %u to %u, columns %u to %u", pes.rows.first, pes.rows.end - 1,
               pes.columns.first, pes.columns.end - 1);
    putchar('\n');
    return true;
}
