// `set`, which changes the machine or a setting.
#include "tools/base/words.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/core/run/change.h"
#include "tools/debug/core/text.h"

#include <string.h>
#include <strings.h>

static bool parse_switch(struct debugger *debugger, const char *text, bool *is_on) {
    if (*text && strcasecmp(text, "on") != 0 && strcasecmp(text, "off") != 0)
        return debug_fail(debugger, "expected `on` or `off`");
    *is_on = strcasecmp(text, "off") != 0;
    return true;
}

static bool set_heat(struct debugger *debugger, char *arguments) {
    return parse_switch(debugger, arguments, &console_of(debugger)->shows_heat);
}

static bool set_cycles(struct debugger *debugger, char *arguments) {
    bool is_on = !console_of(debugger)->hides_cycles,
         is_sound = parse_switch(debugger, arguments, &is_on);
    console_of(debugger)->hides_cycles = !is_on;
    return is_sound;
}

static bool set_tracing(struct debugger *debugger, char *arguments) {
    return parse_switch(debugger, arguments, &console_of(debugger)->traces_commands);
}

static bool set_budget(struct debugger *debugger, char *arguments) {
    static const struct unit units[] = {{"GiB", 1 << 30}, {"G", 1 << 30},   {"MiB", 1 << 20},
                                        {"M", 1 << 20},   {"KiB", 1 << 10}, {"K", 1 << 10},
                                        {NULL, 0}};
    epu_error error;
    struct words words = {.next = (char *[]){"history-budget", arguments, NULL}, .error = &error};
    uint64_t bytes = 0;
    words_number(&words, "history-budget", units, 1 << 20, UINT64_C(1) << 40, &bytes);
    if (words.failed)
        return debug_fail(debugger, "%.400s", error.message);
    debugger_set_budget(debugger, bytes);
    return true;
}

static bool set_nothing(struct debugger *debugger, char *arguments) {
    (void)debugger, (void)arguments;
    return true;
}

const struct command setting_commands[] = {
    {"cycles", "", set_cycles, "on|off", "Say at each stop what cycle it is and what is waited for",
     false},
    {"heat", "", set_heat, "on|off", "Colour every grid by its values, on a terminal", false},
    {"history-budget", "", set_budget, "SIZE", "The memory for going back; 256M at first", false},
    {"trace-commands", "", set_tracing, "on|off", "Print each command that is not typed", false},
    {"pagination", "confirm height width", set_nothing, "off",
     "Does nothing, like confirm, height and width: they are for gdb's scripts", false},
    {0},
};

bool command_set(struct debugger *debugger, char *arguments) {
    const char *value = text_split(arguments, "=");
    if (!value) {
        const struct command *setting =
            command_find(debugger, setting_commands, "setting", &arguments);
        return setting && setting->run(debugger, arguments);
    }
    if (strchr(arguments, ' ') && !text_take(&arguments, "var"))
        text_take(&arguments, "variable");
    if (strcmp(arguments, "$pc") == 0)
        return change_pc(debugger, value) && report_stop(debugger, OUTCOME_ARRIVED);
    return change_place(debugger, arguments, value);
}
