// Makes a linked object's source tables ready for use.
#include "isa/elf/object.h"

#include <string.h>

static void link_types(struct isa_source *source) {
    struct isa_type *types = source->types.items;
    ISA_EACH (member, &source->members)
        member->type = member->type_index == ISA_NO_INDEX ? NULL : &types[member->type_index];
    ISA_EACH (type, &source->types) {
        type->of = type->of_index == ISA_NO_INDEX ? NULL : &types[type->of_index];
        type->members = source->members.items + type->first_member;
        if (type->kind == ISA_TYPE_ALIAS) {
            const char *name = type->name;
            *type = type->of ? *type->of : (struct isa_type){.kind = ISA_TYPE_VOID};
            type->name = name;
        }
    }
}

static void find_register(const struct isa_object *object, struct isa_place *place, uint32_t pc) {
    ISA_EACH (named, &object->registers) {
        if (named->start <= pc * ISA_WORD_BYTES && pc * ISA_WORD_BYTES <= named->end &&
            strcmp(named->name, place->name) == 0) {
            place->reg = named->reg;
            return;
        }
    }
    place->kind = ISA_PLACE_NONE;
}

static void find_symbol(const struct isa_object *object, struct isa_place *place) {
    ISA_EACH (symbol, &object->symbols) {
        if (symbol->global && strcmp(symbol->name, place->name) == 0) {
            place->section = symbol->section;
            place->number += (uint32_t)symbol->value;
            return;
        }
    }
    place->kind = ISA_PLACE_NONE;
}

static void settle_place(const struct isa_object *object, struct isa_place *place, uint32_t pc) {
    if (*place->name && place->reg != ISA_ZERO)
        find_register(object, place, pc);
    else if (*place->name)
        find_symbol(object, place);
    if (place->section >= 0)
        place->number += object->sections.items[place->section].address;
}

// An inlined call becomes an expansion, so that whatever shows macro calls shows it too.
static void add_inlined_calls(const struct isa_object *object, struct isa_program *program) {
    const struct isa_scope *scopes = program->source.scopes.items;
    ISA_EACH (scope, &program->source.scopes) {
        scope->expansion =
            scope->parent == ISA_NO_INDEX ? ISA_NO_INDEX : scopes[scope->parent].expansion;
        if (scope->kind != ISA_SCOPE_INLINED)
            continue;
        program->expansions[program->expansion_count] = (struct isa_expansion){
            scope->name, object->files.items[scope->file], scope->line, scope->expansion, true};
        scope->expansion = (int32_t)program->expansion_count++;
    }
    for (size_t i = 0; i < object->expansions.count; i++)
        if (program->expansions[i].parent == ISA_NO_INDEX)
            program->expansions[i].parent =
                isa_inlined_call_at(program, object->expansions.items[i].start / ISA_WORD_BYTES);
}

int32_t isa_inlined_call_at(const struct isa_program *program, uint32_t pc) {
    int32_t scope = isa_source_span(&program->source, pc)->scope;
    return scope == ISA_NO_INDEX ? ISA_NO_INDEX : program->source.scopes.items[scope].expansion;
}

void isa_load_source(const struct isa_object *object, struct isa_program *program) {
    program->source = object->source;
    link_types(&program->source);
    ISA_EACH (variable, &program->source.variables)
        settle_place(object, &variable->home, 0);
    ISA_EACH (marker, &program->source.markers)
        settle_place(object, &marker->place, marker->pc);
    add_inlined_calls(object, program);
}
