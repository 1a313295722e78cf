// The section .debug_epu_source, which holds the tables of isa/source.h.
#include "isa/elf/transfer.h"

// An index into the code, as the instructions after `base`.
static void transfer_pc(struct isa_stream *stream, const struct isa_object *object, uint32_t *pc,
                        uint32_t base) {
    *pc = base + (uint32_t)transfer(stream, *pc - base,
                                    isa_object_text(object)->size / ISA_WORD_BYTES - base);
}

static void transfer_mask(struct isa_stream *stream, uint8_t *mask) {
    NUMBER(*mask, ISA_MASK_UNKNOWN);
    require(stream, *mask == ISA_MASK_UNKNOWN || *mask == ISA_ALWAYS || isa_register_class(*mask));
}

static void transfer_place(struct isa_stream *stream, const struct isa_object *object,
                           struct isa_place *place) {
    NUMBER(place->kind, ISA_PLACE_TENSOR);
    transfer_register(stream, &place->reg);
    NUMBER(place->number, UINT32_MAX);
    transfer_index(stream, &place->section, object->sections.count);
    transfer_text(stream, &place->name);
}

static void transfer_types(struct isa_stream *stream, struct isa_source *source) {
    TABLE(&source->types);
    TABLE(&source->members);
    ISA_EACH (member, &source->members) {
        transfer_text(stream, &member->name);
        transfer_index(stream, &member->type_index, source->types.count);
        NUMBER(member->value, UINT64_MAX);
        NUMBER(member->bits, 64);
    }
    uint32_t members = 0;
    ISA_EACH (type, &source->types) {
        transfer_text(stream, &type->name);
        NUMBER(type->kind, ISA_TYPE_ALIAS);
        NUMBER(type->bytes, UINT32_MAX);
        NUMBER(type->fraction_bits, 63);
        transfer_index(stream, &type->of_index, source->types.count);
        NUMBER(type->member_count, source->members.count - members);
        type->first_member = members;
        members += type->member_count;
        require(stream, !isa_source_type_fault(source, (size_t)(type - source->types.items)));
    }
}

static void transfer_scopes(struct isa_stream *stream, struct isa_object *object) {
    struct isa_source *source = &object->source;
    TABLE(&source->scopes);
    ISA_EACH (scope, &source->scopes) {
        transfer_text(stream, &scope->name);
        NUMBER(scope->kind, ISA_SCOPE_INLINED);
        transfer_index(stream, &scope->parent, (size_t)(scope - source->scopes.items));
        require(stream, (scope->parent == ISA_NO_INDEX) == (scope->kind == ISA_SCOPE_FUNCTION));
        if (scope->kind != ISA_SCOPE_INLINED)
            continue;
        NUMBER(scope->file, UINT32_MAX);
        require(stream, scope->file < object->files.count);
        NUMBER(scope->line, UINT32_MAX);
    }
    TABLE(&source->variables);
    ISA_EACH (variable, &source->variables) {
        transfer_text(stream, &variable->name);
        transfer_index(stream, &variable->type, source->types.count);
        require(stream, variable->type != ISA_NO_INDEX);
        transfer_index(stream, &variable->scope, source->scopes.count);
        NUMBER(variable->is_parameter, 1);
        transfer_place(stream, object, &variable->home);
    }
}

static void transfer_events(struct isa_stream *stream, struct isa_object *object) {
    struct isa_source *source = &object->source;
    uint32_t pc = 0;
    TABLE(&source->spans);
    ISA_EACH (span, &source->spans) {
        transfer_pc(stream, object, &span->pc, pc);
        pc = span->pc;
        transfer_index(stream, &span->scope, source->scopes.count);
        transfer_mask(stream, &span->mask);
    }
    pc = 0;
    TABLE(&source->markers);
    ISA_EACH (marker, &source->markers) {
        transfer_pc(stream, object, &marker->pc, pc);
        pc = marker->pc;
        transfer_index(stream, &marker->variable, source->variables.count);
        require(stream, marker->variable != ISA_NO_INDEX);
        NUMBER(marker->offset, UINT32_MAX);
        NUMBER(marker->bytes, UINT32_MAX);
        transfer_mask(stream, &marker->mask);
        NUMBER(marker->precedes_label, 1);
        NUMBER(marker->restates, 1);
        transfer_place(stream, object, &marker->place);
    }
}

void isa_stream_source(struct isa_stream *stream, struct isa_object *object) {
    transfer_types(stream, &object->source);
    transfer_scopes(stream, object);
    transfer_events(stream, object);
    TABLE(&object->source.hiders);
    ISA_EACH (hider, &object->source.hiders) {
        transfer_text(stream, &hider->name);
        transfer_pc(stream, object, &hider->start, 0);
        transfer_pc(stream, object, &hider->end, hider->start);
        transfer_index(stream, &hider->expansion, object->expansions.count);
        NUMBER(hider->is_listed, 1);
    }
}
