// Appends what a compiler has said about one object's source to the program's tables.
#include "asm/link/link.h"

static void shift_place(struct isa_place *place, const struct asm_shift *shift) {
    if (place->section >= ISA_SECTION_KERNEL_LRM)
        place->section += shift->kernels;
    else if (place->section >= 0)
        place->number += shift->offsets[place->section];
}

static void append_types(struct isa_pool *pool, struct isa_source *to,
                         const struct isa_source *from) {
    int32_t types = (int32_t)to->types.count;
    ISA_EACH (type, &from->types) {
        type->of_index = shift_index(type->of_index, types);
        type->first_member += (uint32_t)to->members.count;
        isa_push(pool, &to->types, *type);
    }
    ISA_EACH (member, &from->members) {
        member->type_index = shift_index(member->type_index, types);
        isa_push(pool, &to->members, *member);
    }
}

// This comes first, while the counts of scopes and variables are still those before the object's.
static void append_events(struct isa_pool *pool, struct isa_source *to,
                          const struct isa_source *from, const struct asm_shift *shift) {
    uint32_t code = shift->offsets[ISA_SECTION_TEXT] / ISA_WORD_BYTES;
    ISA_EACH (span, &from->spans)
        isa_push(
            pool, &to->spans,
            {span->pc + code, shift_index(span->scope, (int32_t)to->scopes.count), span->mask});
    ISA_EACH (marker, &from->markers) {
        marker->pc += code;
        marker->variable += (int32_t)to->variables.count;
        shift_place(&marker->place, shift);
        isa_push(pool, &to->markers, *marker);
    }
    ISA_EACH (hider, &from->hiders)
        isa_push(pool, &to->hiders,
                 {hider->name, hider->start + code, hider->end + code,
                  shift_index(hider->expansion, shift->expansions), hider->is_listed});
}

void asm_merge_source(struct asm_linker *linker, const struct isa_source *from,
                      const struct asm_shift *shift) {
    struct isa_pool *pool = &linker->session->pool;
    struct isa_source *to = &linker->program->source;
    int32_t scopes = (int32_t)to->scopes.count;
    append_events(pool, to, from, shift);
    ISA_EACH (variable, &from->variables) {
        variable->type += (int32_t)to->types.count;
        variable->scope = shift_index(variable->scope, scopes);
        shift_place(&variable->home, shift);
        isa_push(pool, &to->variables, *variable);
    }
    ISA_EACH (scope, &from->scopes) {
        scope->parent = shift_index(scope->parent, scopes);
        scope->file = shift->files[scope->file];
        isa_push(pool, &to->scopes, *scope);
    }
    append_types(pool, to, from);
}
