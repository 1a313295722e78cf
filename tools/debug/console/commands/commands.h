// The commands. One table, in table.c, gives their names, abbreviations, help and completion.
#ifndef TOOLS_DEBUG_CONSOLE_COMMANDS_COMMANDS_H
#define TOOLS_DEBUG_CONSOLE_COMMANDS_COMMANDS_H

#include "tools/debug/console/console.h"

// `arguments` is trimmed, and the command may cut it up. False, with debugger->error, on failure.
typedef bool command_function(struct debugger *debugger, char *arguments);

struct command {
    const char *name;    // NULL ends a table
    const char *aliases; // separated by spaces; any unambiguous start of the name works too
    command_function *run;
    const char *usage, *help; // the first line of `help` is its summary
    bool repeats;             // when an empty line is typed after it
};

extern const struct command debugger_commands[], info_commands[], setting_commands[];

// Takes a command's name off the text. `kind` is for messages.
const struct command *command_find(struct debugger *debugger, const struct command *table,
                                   const char *kind, char **text);

// Runs a line. `again`, which may be NULL, gets the line that an empty one would now stand for.
bool command_execute(struct debugger *debugger, char *line, struct isa_buffer *again);

// Whether that is the whole name of a command, or an alias.
bool command_is_built_in(const char *name);

prompt_completer command_complete;

// Reads a count from 1 up; no text means 1.
bool command_parse_count(struct debugger *debugger, const char *text, uint64_t *count);
bool command_takes_nothing(struct debugger *debugger, const char *arguments);

// Prints each `display` whose names are in scope.
void command_show_displays(struct debugger *debugger);

// moving.c
command_function command_restart, command_start, command_continue, command_step, command_next,
    command_stepi, command_nexti, command_finish, command_until, command_goto, command_next_launch,
    command_detach;
command_function command_reverse_continue, command_reverse_step, command_reverse_next,
    command_reverse_stepi, command_reverse_nexti, command_reverse_finish;
// last_write.c
command_function command_last_write;
// points.c
command_function command_break, command_tbreak, command_watch, command_rwatch, command_awatch,
    command_delete, command_clear, command_enable, command_disable, command_condition,
    command_ignore, command_commands, command_info_breakpoints;
void command_announce_point(const struct debugger *debugger, const char *kind,
                            const struct point *point);
// printing.c
command_function command_print, command_ptype, command_x, command_heatmap, command_display,
    command_undisplay, command_info_display, command_info_values;
// selecting.c
command_function command_pe;
// writing.c
command_function command_echo, command_printf, command_dprintf;
// scripting.c
command_function command_define, command_if, command_while;
// Reads lines up to the matching `end`. Those after an `else` go to `otherwise`, which may be NULL.
bool command_read_block(struct debugger *debugger, const char *name, struct isa_buffer *body,
                        struct isa_buffer *otherwise);
// The user's command that the line starts with, or NULL.
struct definition *definition_find(const struct debugger *debugger, const char *line);
bool definition_run(struct debugger *debugger, const struct definition *definition, char *line);
void definitions_free(struct console *console);
// settings.c
command_function command_set;
// saving.c
command_function command_save;
// source.c
command_function command_backtrace, command_frame, command_up, command_down, command_list,
    command_disassemble, command_core;
// info.c
command_function command_info;
// help.c
command_function command_help;

// What `x/i` shows.
void command_list_instructions(struct debugger *debugger, struct range range, bool is_raw,
                               bool with_source);

#endif
