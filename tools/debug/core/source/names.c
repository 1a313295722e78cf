#include "tools/debug/core/source/names.h"

#include <string.h>

static const struct isa_program *program_of(const struct scope *scope) {
    return scope->core->code->program;
}

bool names_can_see(const struct scope *scope, const struct isa_register_name *named) {
    const struct emu_code *code = scope->core->code;
    uint32_t address = emu_code_address(scope->pc - (scope->pc == code->count));
    return address >= named->start && address < named->end &&
           map_is_within(code, scope->expansion, named->expansion);
}

static bool is_further_in(const struct scope *scope, const struct isa_register_name *named,
                          const struct isa_register_name *other) {
    if (!other)
        return true;
    if (named->expansion != other->expansion)
        return map_is_within(scope->core->code, named->expansion, other->expansion);
    return named->end - named->start < other->end - other->start;
}

static const struct isa_hider *find_hider(const struct scope *scope, const char *name) {
    size_t length = strcspn(name, "[");
    // Inner scopes end first, and so are listed first.
    ISA_EACH (hider, &program_of(scope)->source.hiders)
        if (scope->pc >= hider->start && scope->pc < hider->end &&
            !strncmp(hider->name, name, length) && !hider->name[length] &&
            map_is_within(scope->core->code, scope->expansion, hider->expansion))
            return hider;
    return NULL;
}

static bool is_hidden(const struct scope *scope, const struct isa_register_name *named) {
    const struct isa_hider *hider = find_hider(scope, named->name);
    return hider &&
           is_further_in(scope,
                         &(struct isa_register_name){.start = emu_code_address(hider->start),
                                                     .end = emu_code_address(hider->end),
                                                     .expansion = hider->expansion},
                         named);
}

static bool has_stem(const char *name, const char *stem, size_t length) {
    return *name == *stem && strncmp(name, stem, length) == 0 &&
           (!name[length] || name[length] == '[');
}

const struct isa_register_name *names_find_declaration(const struct scope *scope,
                                                       const char *name) {
    const struct isa_program *program = program_of(scope);
    const struct isa_register_name *best = NULL;
    size_t length = strcspn(name, "[");
    for (size_t i = 0; i < program->register_name_count; i++) {
        const struct isa_register_name *named = &program->register_names[i];
        if (has_stem(named->name, name, length) && names_can_see(scope, named) &&
            (!best || !is_further_in(scope, best, named)))
            best = named;
    }
    return best && is_hidden(scope, best) ? NULL : best;
}

bool names_is_nameless(const struct scope *scope, const char *name) {
    const struct isa_hider *hider = find_hider(scope, name);
    return hider && !hider->is_listed && !names_find_declaration(scope, name);
}

// The registers of an array are listed one after another, and the last stands for the declaration.
const struct isa_register_name *names_find_register(const struct scope *scope, const char *name) {
    const struct isa_register_name *named = names_find_declaration(scope, name);
    size_t length = strcspn(name, "[");
    while (named && strcmp(named->name, name) != 0) {
        bool is_first = named == program_of(scope)->register_names || !named->name[length] ||
                        strcmp(named->name + length, "[0]") == 0;
        named = is_first || !has_stem(named[-1].name, name, length) ? NULL : named - 1;
    }
    return named;
}

void names_print_register(const struct scope *scope, unsigned code, struct isa_buffer *text) {
    const struct isa_program *program = program_of(scope);
    unsigned plain = emu_negation(code) ? code - ISA_NEGATED : code;
    const struct isa_register_name *best = NULL;
    for (size_t i = 0; i < program->register_name_count; i++) {
        const struct isa_register_name *named = &program->register_names[i];
        if (named->reg == plain && names_can_see(scope, named) &&
            is_further_in(scope, named, best) && names_find_register(scope, named->name) == named)
            best = named;
    }
    char number[ISA_REGISTER_NAME_BYTES];
    isa_buffer_printf(text, "%s%s", plain == code ? "" : "!",
                      best ? best->name : isa_register_name(plain, number));
}

static const struct {
    const char *prefix;
    unsigned first, count;
} argument_registers[] = {{"sa", ISA_S0 + 56, 6}, {"va", ISA_V0 + 28, 4}, {"pa", ISA_P0 + 6, 1}};

int names_parse_register(const char *name) {
    name += *name == '$';
    for (size_t i = 0; i < ISA_COUNT(argument_registers) && strlen(name) == 3; i++) {
        unsigned number = (unsigned)(name[2] - '0');
        if (strncasecmp(name, argument_registers[i].prefix, 2) == 0 &&
            number < argument_registers[i].count)
            return (int)(argument_registers[i].first + number);
    }
    return isa_register_parse(name, strlen(name));
}

bool names_is_argument_register(unsigned code) {
    for (size_t i = 0; i < ISA_COUNT(argument_registers); i++)
        if (code - argument_registers[i].first < argument_registers[i].count)
            return true;
    return code == ISA_LR;
}

bool names_is_own(const struct scope *scope, const struct isa_symbol *symbol) {
    return symbol->kernel == ISA_NO_INDEX ||
           &program_of(scope)->kernels[symbol->kernel] == scope->core->device->kernel->declared;
}

// Macros and scopes may each have a label of one name, so the closest is the best guess.
static uint64_t remoteness(const struct scope *scope, const struct isa_symbol *symbol) {
    uint32_t here = emu_code_address(scope->pc);
    if (!names_is_own(scope, symbol))
        return UINT64_MAX;
    if (symbol->space != ISA_SPACE_CODE)
        return symbol->kernel == ISA_NO_INDEX;
    return symbol->address > here ? symbol->address - here : here - symbol->address;
}

const struct isa_symbol *names_find_symbol(const struct scope *scope, const char *name) {
    const struct isa_program *program = program_of(scope);
    const struct isa_symbol *best = NULL;
    for (size_t i = 0; i < program->symbol_count; i++) {
        const struct isa_symbol *symbol = &program->symbols[i];
        if (strcmp(symbol->name, name) == 0 &&
            (!best || remoteness(scope, symbol) < remoteness(scope, best)))
            best = symbol;
    }
    return best;
}

// The buffer that holds the address, or the last label at or before it.
static const struct isa_symbol *symbol_at(const struct scope *scope, enum isa_space space,
                                          uint32_t address) {
    const struct isa_program *program = program_of(scope);
    const struct isa_symbol *best = NULL;
    for (size_t i = 0; i < program->symbol_count; i++) {
        const struct isa_symbol *symbol = &program->symbols[i];
        if (symbol->space != space || symbol->address > address ||
            (best && symbol->address <= best->address))
            continue;
        if (space == ISA_SPACE_CODE ||
            (address - symbol->address < symbol->size &&
             names_find_symbol(scope, symbol->name) == symbol && names_is_own(scope, symbol)))
            best = symbol;
    }
    return best;
}

void names_print_address(const struct scope *scope, enum isa_space space, uint32_t address,
                         struct isa_buffer *text) {
    const struct isa_symbol *symbol = symbol_at(scope, space, address);
    if (!symbol)
        isa_buffer_printf(text, "0x%x", address);
    else if (symbol->address == address)
        isa_buffer_printf(text, "%s", symbol->name);
    else
        isa_buffer_printf(text, "%s%s%u", symbol->name, space == ISA_SPACE_CODE ? "+" : " + ",
                          address - symbol->address);
}

const struct isa_argument *names_find_argument(const struct scope *scope, const char *name) {
    const struct isa_kernel *kernel = scope->core->device->kernel->declared;
    for (size_t i = 0; i < kernel->argument_count; i++)
        if (strcmp(kernel->arguments[i].name, name) == 0)
            return &kernel->arguments[i];
    return NULL;
}
