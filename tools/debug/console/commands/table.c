// The table of commands, and how a line finds its command in it.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/expression.h"

#include <inttypes.h>
#include <string.h>

static bool command_source(struct debugger *debugger, char *arguments) {
    if (!*arguments)
        return debug_fail(debugger, "name a file of commands");
    const char *path = *arguments == '"' ? text_take_word(&arguments) : arguments;
    return input_push_file(&console_of(debugger)->input, path, &debugger->error);
}

static bool command_quit(struct debugger *debugger, char *arguments) {
    if (!command_takes_nothing(debugger, arguments))
        return false;
    console_of(debugger)->state = SESSION_QUITTING;
    return true;
}

#define HEADING(text)                                                                              \
    { "", "", NULL, "", text, false }

const struct command debugger_commands[] = {
    HEADING("Running"),
    {"run", "r", command_restart, "",
     "Start the launch again, and continue\n"
     "What was `set` at the first instruction is kept, and later changes are forgotten.",
     false},
    {"start", "starti", command_start, "", "Start the launch again, and stop at once", false},
    {"continue", "c cont", command_continue, "[N]",
     "Run to the next breakpoint, watchpoint or trap, or to the end\n"
     "N passes the breakpoint last hit N - 1 times. Ctrl-C stops the run. At the end of a\n"
     "launch, it lets a host program go on until something stops a later one.",
     true},
    {"step", "s", command_step, "[N]", "Run one line, going into macros and calls", true},
    {"next", "n", command_next, "[N]", "Run one line, with all its macros and calls", true},
    {"stepi", "si", command_stepi, "[N]", "Run one instruction", true},
    {"nexti", "ni", command_nexti, "[N]", "Run one instruction, or a whole call", true},
    {"finish", "fin", command_finish, "", "Run to the end of the selected macro or call", true},
    {"until", "u advance", command_until, "[LOCATION]",
     "Run to a location, or to a later line\n"
     "Without a location it leaves a loop. It also stops if the function returns.",
     true},
    {"next-launch", "", command_next_launch, "",
     "Run to the first instruction of a host program's next launch", false},
    {"detach", "", command_detach, "", "Let the program run to its end without the debugger",
     false},

    HEADING("Going back"),
    {"reverse-continue", "rc", command_reverse_continue, "[N]",
     "Go back to the last breakpoint or watchpoint, or to the start\n"
     "N passes the breakpoint last hit N - 1 times.",
     true},
    {"reverse-step", "rs", command_reverse_step, "[N]", "Undo `step`", true},
    {"reverse-next", "rn", command_reverse_next, "[N]", "Undo `next`", true},
    {"reverse-stepi", "rsi", command_reverse_stepi, "[N]", "Undo `stepi`", true},
    {"reverse-nexti", "rni", command_reverse_nexti, "[N]", "Undo `nexti`", true},
    {"reverse-finish", "", command_reverse_finish, "",
     "Go back to where the selected frame was called", true},
    {"last-write", "lw", command_last_write, "[PLACE]",
     "Go back to the instruction that last wrote a place\n"
     "It stops before the write, and names the PE, the values and their source. Without a\n"
     "place it follows that source, so repeating it traces a value through DMA, memory and\n"
     "registers. Breakpoints are passed.\n"
     "  last-write frame[40, 17]     last-write depth[29]     last-write lrm.u8[texels + 3, 29]",
     true},
    {"goto", "", command_goto, "CYCLE | start | end",
     "Go to a cycle of the selected core, forwards or backwards\n"
     "It stops before the instruction that waits or issues in that cycle. Breakpoints are passed.",
     false},

    HEADING("Stopping"),
    {"break", "b br", command_break, "[LOCATION] [if CONDITION]",
     "Stop at a location\n"
     "A location is a LABEL, FUNCTION, MACRO, LINE, FILE:LINE, +LINES or *ADDRESS.\n"
     "  break again if any(n == 1)     break 40 if depth[29] < 0     break shade if %core == 2",
     false},
    {"tbreak", "", command_tbreak, "[LOCATION] [if CONDITION]", "Stop at a location once", false},
    {"dprintf", "", command_dprintf, "LOCATION, \"FORMAT\", EXPRESSION... [if CONDITION]",
     "Print at a location, and go on\n"
     "It prints as `printf` does, going forwards only, and is numbered among the breakpoints.\n"
     "  dprintf 40, \"row %d: greatest %d\\n\", row, max(depth)",
     false},
    {"watch", "wa w", command_watch, "[-changes] PLACE [if CONDITION]",
     "Stop after any write to any byte of a place\n"
     "With -changes, only if a value changes. The condition may use $old and $new. It watches the\n"
     "selected PEs of the selected core, and a tensor on all cores.\n"
     "  watch depth     watch depth[29] if $new < 0     watch tile     watch ocm.u8[tile + 8]@4",
     false},
    {"rwatch", "", command_rwatch, "PLACE [if CONDITION]", "Stop after a read of a place", false},
    {"awatch", "", command_awatch, "PLACE [if CONDITION]", "Stop after a read or a write", false},
    {"condition", "cond", command_condition, "N [CONDITION]", "Change or remove a condition",
     false},
    {"ignore", "", command_ignore, "N COUNT", "Pass the next COUNT hits, going forwards", false},
    {"commands", "", command_commands, "[N]", "Give the lines up to `end` to run at each hit",
     false},
    {"delete", "d", command_delete, "[N...]", "Delete breakpoints and watchpoints, or all of them",
     false},
    {"clear", "", command_clear, "[LOCATION]", "Delete the breakpoints at a location", false},
    {"disable", "dis", command_disable, "[N...]", "Switch breakpoints and watchpoints off", false},
    {"enable", "en", command_enable, "[N...]", "Switch them on again", false},

    HEADING("Looking"),
    {"print", "p output", command_print, "[/FORMAT] EXPRESSION",
     "Print a value, as a grid if each PE has its own\n"
     "See `help expressions` and `help formats`.\n"
     "  print count     print/f depth     print/x lrm.u8[texels + 3]     print gray[2..5, *]",
     false},
    {"ptype", "whatis", command_ptype, "EXPRESSION | TYPE", "Print a C type, with its members",
     false},
    {"heatmap", "", command_heatmap, "[/FORMAT] EXPRESSION",
     "Print a grid as shades; the same as /m", false},
    {"x", "", command_x, "[/COUNT FORMAT SIZE] ADDRESS",
     "Print memory\n"
     "The address is a place in any memory, or a number for OCM. The size is b, h or w.\n"
     "  x/16xb tile + 64     x/4f lrm[weights]     x/8 image[2, 0]     x/5i $pc",
     false},
    {"display", "", command_display, "[/FORMAT] EXPRESSION", "Print a value at every stop", false},
    {"undisplay", "", command_undisplay, "[N...]", "Stop displaying", false},
    {"pe", "", command_pe, "[INDEX | ROWS, COLUMNS | all]",
     "Select the PEs to print, set, watch and test\n"
     "  pe 29     pe 3, 5     pe 0..7, 8..15     pe 4, *",
     false},
    {"core", "thread", command_core, "[N]", "Select the core to look at and to step", false},
    {"info", "i", command_info, "TOPIC", "Show registers, buffers, DMA, queues, cores and more",
     false},
    {"backtrace", "bt where", command_backtrace, "[N]", "List the macros and calls that led here",
     false},
    {"frame", "f", command_frame, "[N]", "Select a frame, whose names then apply", false},
    {"up", "", command_up, "[N]", "Select the caller's frame", true},
    {"down", "", command_down, "[N]", "Select the frame that this one called", true},
    {"list", "l", command_list, "[LOCATION[, LAST] | -]",
     "Show source, or the next ten lines of it", true},
    {"disassemble", "disas", command_disassemble, "[/r] [/s] [LOCATION[, END | +N]]",
     "Show instructions\n"
     "/r gives the words and the registers' numbers, and /s the source.",
     false},
    {"save", "", command_save, "PLACE FILE [TYPE[SHAPE]]",
     "Write a tensor, buffer or register to .npy, .png or .ppm\n"
     "  save frame half.png     save tile tile.png u8[8, 64]     save depth depth.npy",
     false},

    HEADING("Other"),
    {"set", "", command_set, "PLACE = EXPRESSION | SETTING VALUE",
     "Change a register, memory, $pc, a $variable of your own or a setting\n"
     "The change becomes part of the history, in place of what used to come after it. After a\n"
     "trap, the instruction is tried again.\n"
     "  set count = 3     set depth = depth + %col     set depth[29] = 1.5     set tile = 0",
     false},
    {"echo", "", command_echo, "TEXT", "Print a line of text, with \\n and \\t", false},
    {"printf", "", command_printf, "\"FORMAT\", EXPRESSION...",
     "Print single values, with the conversions of a kernel's `print`\n"
     "  printf \"row %d: depth %f\\n\", row, depth[29]",
     false},
    {"define", "", command_define, "NAME",
     "Make a command of the lines up to `end`\n"
     "In them, $arg0 to $arg9 stand for the words after its name, and $argc for their number.",
     false},
    {"if", "", command_if, "CONDITION",
     "Run the lines up to `else` or `end`, or those after `else`", false},
    {"while", "", command_while, "CONDITION", "Repeat the lines up to `end`", false},
    {"source", "", command_source, "FILE", "Run a file of commands", false},
    {"help", "h", command_help, "[COMMAND | expressions | formats]", "Explain a command", false},
    {"quit", "q exit", command_quit, "", "Leave; outputs are written if the launch has finished",
     false},
    {0},
};

static bool is_among(const char *list, const char *word, size_t length) {
    for (; *list; list += strspn(list, " ")) {
        size_t each = strcspn(list, " ");
        if (each == length && strncasecmp(list, word, length) == 0)
            return true;
        list += each;
    }
    return false;
}

static size_t command_name_length(const char *text) {
    size_t length = 0;
    while (text[length] == '-' || ((text[length] | 0x20) >= 'a' && (text[length] | 0x20) <= 'z'))
        length++;
    return length;
}

const struct command *command_find(struct debugger *debugger, const struct command *table,
                                   const char *kind, char **text) {
    const char *word = *text;
    size_t length = command_name_length(word), matches = 0;
    const struct command *match = NULL;
    struct isa_buffer names = {0};
    *text = text_trim(*text + length);
    for (const struct command *command = table; command->name && length; command++) {
        if (is_among(command->name, word, length) || is_among(command->aliases, word, length)) {
            match = command;
            matches = 1;
            break;
        }
        if (strncasecmp(command->name, word, length) == 0) {
            isa_buffer_printf(&names, "%s%s", matches++ ? ", " : "", command->name);
            match = command;
        }
    }
    if (matches > 1)
        isa_error_set(&debugger->error, "`%.*s` could be %s", (int)length, word, text_in(&names));
    else if (!matches)
        isa_error_set(&debugger->error, "there is no %s `%.*s`; try `help%s`", kind,
                      (int)strcspn(word, " \t"), word,
                      table == debugger_commands ? ""
                      : table == info_commands   ? " info"
                                                 : " set");
    isa_buffer_free(&names);
    return matches == 1 ? match : NULL;
}

bool command_is_built_in(const char *name) {
    for (const struct command *command = debugger_commands; command->name; command++)
        if (is_among(command->name, name, strlen(name)) ||
            is_among(command->aliases, name, strlen(name)))
            return true;
    return is_among("else end", name, strlen(name));
}

bool command_execute(struct debugger *debugger, char *line, struct isa_buffer *again) {
    const struct definition *definition = definition_find(debugger, line);
    if (again) {
        again->size = 0;
        isa_buffer_printf(again, "%s", definition ? line : "");
    }
    if (definition)
        return definition_run(debugger, definition, line);
    const struct command *command = command_find(debugger, debugger_commands, "command", &line);
    if (!command)
        return false;
    if (command->run != command_echo)
        text_cut_comment(line);
    bool goes_on = command->run == command_list || command->run == command_last_write;
    if (again && command->repeats)
        isa_buffer_printf(again, "%s %s", command->name, goes_on ? "" : line);
    return command->run(debugger, line);
}

bool command_parse_count(struct debugger *debugger, const char *text, uint64_t *count) {
    int64_t value = 1;
    if (*text && !expression_scalar(&debugger->scope, text, &value, &debugger->error))
        return false;
    *count = (uint64_t)value;
    return value > 0 ||
           debug_fail(debugger, "the count is %" PRId64 ", and must be 1 or more", value);
}

bool command_takes_nothing(struct debugger *debugger, const char *arguments) {
    return !*arguments || debug_fail(debugger, "did not expect `%s`", arguments);
}
