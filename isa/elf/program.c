// Turns a linked object into the flat tables of isa_program, with addresses in place of offsets.
#include "isa/elf/object.h"
#include "isa/support/search.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct loader {
    struct isa_program program; // first, so that each leads to the other
    struct isa_pool pool;
    const void *bytes;
    size_t size;
    const char *name;
    epu_error *error;
    struct isa_buffer taken; // holds `bytes`, if they are the program's own
    bool loaded;
};

static enum isa_space space_of(int32_t section) {
    if (section == ISA_SECTION_ABSOLUTE)
        return ISA_SPACE_CONSTANT;
    if (section == ISA_SECTION_TEXT)
        return ISA_SPACE_CODE;
    return section >= ISA_SECTION_LRM ? ISA_SPACE_LRM : ISA_SPACE_OCM;
}

static void load_symbols(struct loader *loader, const struct isa_object *object) {
    struct isa_program *program = &loader->program;
    program->symbols = isa_pool_array(&loader->pool, struct isa_symbol, object->symbols.count);
    for (size_t i = 1; i < object->symbols.count; i++) {
        const struct isa_object_symbol *symbol = &object->symbols.items[i];
        uint32_t base = symbol->section < 0 ? 0 : object->sections.items[symbol->section].address;
        program->symbols[program->symbol_count++] =
            (struct isa_symbol){symbol->name, space_of(symbol->section),
                                base + (uint32_t)symbol->value, symbol->size, symbol->kernel};
    }
}

static void mark_compiled(struct loader *loader, const struct isa_object *object) {
    struct isa_program *program = &loader->program;
    program->is_compiled = isa_pool_array(&loader->pool, bool, program->code_words + 1);
    ISA_EACH (symbol, &object->symbols)
        if (symbol->compiled && symbol->section == ISA_SECTION_TEXT)
            memset(program->is_compiled + symbol->value / ISA_WORD_BYTES, true,
                   symbol->size / ISA_WORD_BYTES);
}

static void load_references(struct isa_program *program, struct isa_object *object) {
    ISA_EACH (reference, &object->references) {
        reference->address += ISA_CODE_BASE;
        // The program leaves out the first, empty symbol.
        reference->symbol = reference->symbol > 0 ? reference->symbol - 1 : ISA_NO_INDEX;
    }
    program->references = object->references.items;
    program->reference_count = object->references.count;
}

static void load_lines(struct loader *loader, const struct isa_object *object) {
    struct isa_program *program = &loader->program;
    if (!object->files.count)
        return;
    program->lines = isa_pool_array(&loader->pool, struct isa_line, object->lines.count);
    struct isa_expansion_cursor cursor = {.current = ISA_NO_INDEX};
    struct isa_line last = {0};
    for (uint32_t i = 0; i < object->lines.count; i++) {
        struct isa_object_line source = object->lines.items[i];
        struct isa_line row = {ISA_CODE_BASE + i * ISA_WORD_BYTES, source.line,
                               object->files.items[source.file],
                               isa_object_expansion_at(object, &cursor, i * ISA_WORD_BYTES)};
        if (row.expansion == ISA_NO_INDEX)
            row.expansion = isa_inlined_call_at(program, i);
        if (row.line != last.line || row.file != last.file || row.expansion != last.expansion)
            program->lines[program->line_count++] = last = row;
    }
}

static void load_names(struct loader *loader, const struct isa_object *object) {
    struct isa_program *program = &loader->program;
    program->expansions = isa_pool_array(&loader->pool, struct isa_expansion,
                                         object->expansions.count + object->source.scopes.count);
    ISA_EACH (expansion, &object->expansions)
        program->expansions[program->expansion_count++] =
            (struct isa_expansion){expansion->macro, object->files.items[expansion->call.file],
                                   expansion->call.line, expansion->parent, false};
    program->register_names =
        isa_pool_array(&loader->pool, struct isa_register_name, object->registers.count);
    ISA_EACH (name, &object->registers)
        program->register_names[program->register_name_count++] =
            (struct isa_register_name){name->name, ISA_CODE_BASE + name->start,
                                       ISA_CODE_BASE + name->end, name->expansion, name->reg};
}

static void copy_contents(struct loader *loader, const struct isa_kernel *kernel) {
    for (size_t i = 0; i < kernel->argument_count; i++) {
        struct isa_argument *argument = &kernel->arguments[i];
        if (argument->content_bytes)
            argument->contents =
                memcpy(isa_pool_resize(&loader->pool, NULL, argument->content_bytes),
                       argument->contents, argument->content_bytes);
    }
}

static void load(void *context) {
    struct loader *loader = context;
    struct isa_object *object =
        isa_object_read(&loader->pool, loader->bytes, loader->size, loader->name, loader->error);
    if (!object)
        return;
    if (!object->linked) {
        isa_error_set(loader->error, "%s: this is an object file; link it with `epu ld` first",
                      loader->name);
        return;
    }
    const struct isa_section *sections = object->sections.items;
    loader->program = (struct isa_program){
        .code = isa_object_word(object, 0),
        .code_words = sections[ISA_SECTION_TEXT].size / ISA_WORD_BYTES,
        .data = sections[ISA_SECTION_DATA].bytes.items,
        .data_bytes = sections[ISA_SECTION_DATA].size,
        .ocm_bytes = sections[ISA_SECTION_OCM].address + sections[ISA_SECTION_OCM].size,
        .strings = (char *)sections[ISA_SECTION_STRINGS].bytes.items,
        .string_bytes = sections[ISA_SECTION_STRINGS].size,
        .kernels = object->kernels.items,
        .kernel_count = object->kernels.count,
    };
    const struct isa_section *lrm = &sections[ISA_SECTION_KERNEL_LRM];
    ISA_EACH (kernel, &object->kernels) {
        kernel->entry += ISA_CODE_BASE;
        kernel->lrm_bytes = lrm->address + lrm->size;
        lrm++;
        if (object->version >= ISA_TRAILING_CONTENTS && !loader->taken.data)
            copy_contents(loader, kernel);
    }
    load_symbols(loader, object);
    mark_compiled(loader, object);
    load_references(&loader->program, object);
    load_names(loader, object);
    isa_load_source(object, &loader->program);
    load_lines(loader, object);
    loader->loaded = true;
}

static struct isa_program *run_loader(struct loader request) {
    struct loader *loader = malloc(sizeof *loader);
    if (loader)
        *loader = request;
    else
        isa_buffer_free(&request.taken);
    if (!loader || !isa_pool_run(&loader->pool, load, loader))
        isa_error_set(request.error, "%s: out of memory", request.name);
    if (loader && loader->loaded)
        return &loader->program;
    isa_program_free((struct isa_program *)loader);
    return NULL;
}

struct isa_program *isa_program_read(const void *bytes, size_t size, const char *name,
                                     epu_error *error) {
    return run_loader((struct loader){.bytes = bytes, .size = size, .name = name, .error = error});
}

struct isa_program *isa_program_take(struct isa_buffer *binary, const char *name,
                                     epu_error *error) {
    struct isa_buffer taken = *binary;
    *binary = (struct isa_buffer){0};
    return run_loader((struct loader){
        .bytes = taken.data, .size = taken.size, .name = name, .error = error, .taken = taken});
}

size_t isa_binary_limit(const char *path) {
    struct stat status;
    Elf32_Ehdr header;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    bool has_trailer = file && fread(&header, sizeof header, 1, file) == 1 &&
                       header.e_machine == ISA_ELF_MACHINE &&
                       header.e_flags >= ISA_TRAILING_CONTENTS;
    if (file)
        fclose(file);
    return (size_t)(has_trailer ? 65 : 1) << 30; // DDR holds 64 GiB
}

void isa_program_free(struct isa_program *program) {
    struct loader *loader = (struct loader *)program;
    if (!loader)
        return;
    isa_pool_free(&loader->pool);
    isa_buffer_free(&loader->taken);
    free(loader);
}

const struct isa_line *isa_program_line(const struct isa_program *program, uint32_t address) {
    if ((address - ISA_CODE_BASE) / ISA_WORD_BYTES >= program->code_words)
        return NULL;
    size_t begun = isa_rows_up_to(program->lines, program->line_count, address, address);
    return begun && program->lines[begun - 1].line ? &program->lines[begun - 1] : NULL;
}
