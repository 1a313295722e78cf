#include "tools/debug/core/source/location.h"

#include "tools/debug/core/text.h"
#include "tools/debug/core/values/expression.h"

#include <stdlib.h>
#include <string.h>

static void add_site(struct isa_buffer *sites, uint32_t pc, int32_t expansion) {
    isa_buffer_append(sites, &(struct site){pc, expansion}, sizeof(struct site));
}

const struct site *location_site_at(const struct isa_buffer *sites, uint32_t pc) {
    EACH_ITEM (const struct site, site, sites)
        if (site->pc == pc)
            return site;
    return NULL;
}

// Whether the path ends in all of the folders and the name in `tail`.
static bool path_ends_in(const char *path, size_t path_length, const char *tail, size_t length) {
    if (length > path_length || strncmp(path + path_length - length, tail, length) != 0)
        return false;
    return length == path_length || path[path_length - length - 1] == '/';
}

static void add_line(struct isa_buffer *lines, struct statement line) {
    EACH_ITEM (const struct statement, other, lines)
        if (strcmp(other->file, line.file) == 0)
            return;
    isa_buffer_append(lines, &line, sizeof line);
}

// As in gdb, a name stands for every file whose path ends in it. Failing that, it may be a longer
// path than the assembler was given.
static void find_files(const struct isa_program *program, const char *name, size_t length,
                       struct isa_buffer *lines) {
    for (int pass = 0; pass < 2 && !lines->size; pass++) {
        for (size_t i = 0; i < program->line_count + program->expansion_count; i++) {
            const char *file = i < program->line_count
                                   ? program->lines[i].file
                                   : program->expansions[i - program->line_count].file;
            if (pass ? path_ends_in(name, length, file, strlen(file))
                     : path_ends_in(file, strlen(file), name, length))
                add_line(lines, (struct statement){.file = file});
        }
    }
}

static bool is_number(const char *text) {
    return *text && text[strspn(text, "0123456789")] == '\0';
}

static bool names_a_line(const char *text) {
    const char *colon = strrchr(text, ':');
    return *text != '*' && is_number(colon ? colon + 1 : text + (*text == '+' || *text == '-'));
}

// Appends the line in each file that the text may mean.
static bool parse_lines(struct debugger *debugger, const char *text, struct isa_buffer *lines) {
    struct statement here =
        map_statement(debugger->code, debugger->scope.pc, debugger->scope.expansion);
    const char *colon = strrchr(text, ':');
    if (colon) {
        size_t quotes = *text == '"' && colon - text > 1 && colon[-1] == '"';
        size_t length = (size_t)(colon - text) - 2 * quotes;
        find_files(debugger->code->program, text + quotes, length, lines);
        if (!lines->size)
            return debug_fail(debugger, "the program has no source file `%.*s`", (int)length,
                              text + quotes);
    } else if (here.file) {
        add_line(lines, here);
    } else {
        return debug_fail(debugger, "the program has no line numbers here");
    }
    long long number = strtoll(colon ? colon + 1 : text, NULL, 10);
    if (!colon && (*text == '+' || *text == '-') && number <= UINT32_MAX)
        number += here.line;
    if (number < 1 || number > UINT32_MAX)
        return debug_fail(debugger, "there is no line %lld", number);
    EACH_ITEM (struct statement, line, lines)
        line->line = (uint32_t)number;
    return !lines->failed || debug_fail_for_memory(debugger);
}

// A compiler scatters a line among its neighbours, so a line of C gets one site in each stretch of
// code that runs straight through.
static bool is_in_same_stretch(const struct emu_code *code, uint32_t earlier, uint32_t pc) {
    struct range routine = map_routine_range(code, pc), between = {earlier + 1, pc + 1};
    for (uint32_t at = routine.first; at < routine.end && earlier >= routine.first; at++) {
        enum isa_action action = map_action(code, at);
        bool leaves =
            action >= ISA_ACTION_JUMP && action <= ISA_ACTION_END_LOOP && action != ISA_ACTION_CALL;
        if (leaves && (range_holds(between, at + 1) || range_holds(between, map_target(code, at))))
            return false;
    }
    return earlier >= routine.first;
}

static void add_source_site(const struct emu_code *code, struct isa_buffer *sites, uint32_t pc,
                            int32_t expansion) {
    const struct site *latest = NULL;
    EACH_ITEM (const struct site, site, sites)
        latest = site->expansion == expansion && site->pc < pc ? site : latest;
    if (!map_is_compiled(code, pc) || !latest || !is_in_same_stretch(code, latest->pc, pc))
        add_site(sites, pc, expansion);
}

static bool starts_line(const struct emu_code *code, uint32_t pc, int32_t expansion) {
    if (!map_is_compiled(code, pc) || !code->program->source.spans.count)
        return map_starts_statement(code, pc, expansion);
    return map_is_c(code, pc) &&
           (!pc || !map_is_c(code, pc - 1) ||
            !map_is_on_line(code, pc - 1, expansion, map_statement(code, pc, expansion)));
}

// Takes the first line from `wanted` on that has code.
static bool find_line(struct debugger *debugger, struct statement wanted,
                      struct isa_buffer *sites) {
    const struct emu_code *code = debugger->code;
    uint32_t best = UINT32_MAX;
    size_t earlier = sites->size;
    for (uint32_t pc = 0; pc < code->count; pc++) {
        for (int32_t link = map_expansion(code, pc); starts_line(code, pc, link);
             link = code->program->expansions[link].parent) {
            struct statement here = map_statement(code, pc, link);
            if (here.file && here.line >= wanted.line && here.line <= best &&
                strcmp(here.file, wanted.file) == 0) {
                sites->size = here.line < best ? earlier : sites->size;
                best = here.line;
                add_source_site(code, sites, pc, link);
            }
            if (link == ISA_NO_INDEX)
                break;
        }
    }
    return best != UINT32_MAX ||
           debug_fail(debugger, "%s has no code at or after line %u", wanted.file, wanted.line);
}

static bool find_lines(struct debugger *debugger, const char *text, struct isa_buffer *sites) {
    struct isa_buffer lines = {0};
    bool found = false;
    if (parse_lines(debugger, text, &lines))
        EACH_ITEM (const struct statement, line, &lines)
            found |= find_line(debugger, *line, sites);
    isa_buffer_free(&lines);
    return found;
}

static bool is_label(const struct debugger *debugger, const struct isa_symbol *symbol,
                     const char *name) {
    return symbol->space == ISA_SPACE_CODE && strcmp(symbol->name, name) == 0 &&
           emu_code_index(symbol->address) < debugger->code->count;
}

// The labels of other kernels count only if this one has none of that name.
static void find_labels(const struct debugger *debugger, const char *name,
                        struct isa_buffer *sites) {
    const struct isa_program *program = debugger->code->program;
    for (int pass = 0; pass < 2 && !sites->size; pass++) {
        for (size_t i = 0; i < program->symbol_count; i++) {
            const struct isa_symbol *symbol = &program->symbols[i];
            uint32_t pc = emu_code_index(symbol->address);
            if (is_label(debugger, symbol, name) && !location_site_at(sites, pc) &&
                (pass || names_is_own(&debugger->scope, symbol)))
                add_site(sites, pc, map_arrival(debugger->code, pc, ISA_NO_INDEX));
        }
    }
}

static void find_macro(const struct emu_code *code, const char *name, struct isa_buffer *sites) {
    const struct isa_expansion *expansions = code->program->expansions;
    for (uint32_t pc = 0; pc < code->count; pc++)
        for (int32_t link = map_expansion(code, pc);
             link != ISA_NO_INDEX && map_starts_statement(code, pc, expansions[link].parent);
             link = expansions[link].parent)
            if (strcmp(expansions[link].macro, name) == 0)
                add_source_site(code, sites, pc, link);
}

// A function may be compiled several times, and inlined too. A stop in it comes after the prologue.
static void find_c_function(const struct emu_code *code, const char *name,
                            struct isa_buffer *sites) {
    const struct isa_program *program = code->program;
    for (size_t i = 0; i < program->symbol_count; i++) {
        const struct isa_symbol *symbol = &program->symbols[i];
        uint32_t body = symbol->space == ISA_SPACE_CODE && symbol->size
                            ? map_c_body(code, emu_code_index(symbol->address))
                            : UINT32_MAX;
        if (body != UINT32_MAX && strcmp(map_frame_name(code, body, ISA_NO_INDEX), name) == 0)
            add_site(sites, body, ISA_NO_INDEX);
    }
}

static bool is_inlined(const struct isa_program *program, const char *name) {
    for (size_t i = 0; i < program->expansion_count; i++)
        if (program->expansions[i].is_inlined && strcmp(program->expansions[i].macro, name) == 0)
            return true;
    return false;
}

// The first line after `after` that starts with the label, or 0.
static uint32_t line_of_label(struct sources *sources, const char *file, uint32_t after,
                              const char *name) {
    const char *text;
    for (uint32_t line = after + 1; (text = sources_line(sources, file, line)); line++) {
        text += strspn(text, " \t");
        if (strncmp(text, name, strlen(name)) == 0 && text[strlen(name)] == ':')
            return line;
    }
    return 0;
}

// A binary has no symbols for the labels inside macros, so those are looked for in the source.
static void find_label_in_macro(struct debugger *debugger, const char *name,
                                struct isa_buffer *sites) {
    const struct isa_program *program = debugger->code->program;
    struct isa_buffer lines = {0};
    for (size_t i = 0; i < program->line_count; i++)
        add_line(&lines, (struct statement){.file = program->lines[i].file});
    EACH_ITEM (struct statement, line, &lines)
        while ((line->line = line_of_label(&debugger->sources, line->file, line->line, name)))
            find_line(debugger, *line, sites);
    isa_buffer_free(&lines);
}

static bool find_address(struct debugger *debugger, const char *text, struct isa_buffer *sites) {
    int64_t address;
    if (!expression_scalar(&debugger->scope, text, &address, &debugger->error))
        return false;
    uint32_t pc = emu_code_index((uint32_t)address);
    if (address != (uint32_t)address || pc >= debugger->code->count)
        return debug_fail(debugger, "no instruction lies at %#llx", (long long)address);
    add_site(sites, pc, map_expansion(debugger->code, pc));
    return true;
}

static bool find_name(struct debugger *debugger, const char *text, struct isa_buffer *sites) {
    // C++ functions go by their last names.
    while (strstr(text, "::"))
        text = strstr(text, "::") + 2;
    if (text[text_name_length(text)] || strchr("$%0123456789", *text) || strcmp(text, ".") == 0)
        return find_address(debugger, text, sites);
    find_c_function(debugger->code, text, sites);
    if (!sites->size && !is_inlined(debugger->code->program, text))
        find_labels(debugger, text, sites);
    if (!sites->size || is_inlined(debugger->code->program, text))
        find_macro(debugger->code, text, sites);
    if (!sites->size)
        find_label_in_macro(debugger, text, sites);
    if (!sites->size &&
        (names_find_register(&debugger->scope, text) || names_parse_register(text) >= 0))
        return find_address(debugger, text, sites);
    return sites->size || sites->failed ||
           debug_fail(debugger, "there is no label, function or macro `%s`", text);
}

static int compare_sites(const void *a, const void *b) {
    const struct site *first = a, *second = b;
    if (first->pc != second->pc)
        return first->pc < second->pc ? -1 : 1;
    return first->expansion - second->expansion;
}

static bool sort_sites(struct debugger *debugger, struct isa_buffer *sites) {
    if (sites->failed || !sites->data)
        return debug_fail_for_memory(debugger);
    qsort(sites->data, sites->size / sizeof(struct site), sizeof(struct site), compare_sites);
    return true;
}

bool location_find_line(struct debugger *debugger, struct statement line,
                        struct isa_buffer *sites) {
    return find_line(debugger, line, sites) && sort_sites(debugger, sites);
}

bool location_find(struct debugger *debugger, const char *text, struct isa_buffer *sites) {
    bool found = true;
    if (!*text)
        add_site(sites, debugger->scope.pc, debugger->scope.expansion);
    else if (names_a_line(text))
        found = find_lines(debugger, text, sites);
    else if (*text == '*')
        found = find_address(debugger, text + 1, sites);
    else
        found = find_name(debugger, text, sites);
    return found && sort_sites(debugger, sites);
}

bool location_find_one(struct debugger *debugger, const char *text, struct site *site) {
    struct isa_buffer sites = {0};
    bool found = location_find(debugger, text, &sites);
    if (found)
        memcpy(site, sites.data, sizeof *site);
    isa_buffer_free(&sites);
    return found;
}

bool location_find_lines(struct debugger *debugger, const char *text, struct isa_buffer *lines) {
    if (names_a_line(text))
        return parse_lines(debugger, text, lines);
    struct site site;
    if (!location_find_one(debugger, text, &site))
        return false;
    struct statement line = map_statement(debugger->code, site.pc, site.expansion);
    if (!line.file)
        return debug_fail(debugger, "the program has no line numbers there");
    add_line(lines, line);
    return !lines->failed || debug_fail_for_memory(debugger);
}
