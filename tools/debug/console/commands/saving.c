// `save`, which writes a place as a tensor.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/expression.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool add_dimension(struct debugger *debugger, epu_layout *layout, int64_t size) {
    if (layout->rank == EPU_MAX_RANK)
        return debug_fail(debugger, "a shape has at most %d dimensions", EPU_MAX_RANK);
    layout->shape[layout->rank++] = (uint32_t)size;
    return (size >= 0 && size <= UINT32_MAX) ||
           debug_fail(debugger, "%" PRId64 " is not the size of a dimension", size);
}

// TYPE[A, B, ...], which then also describes the place.
static bool parse_shape(struct debugger *debugger, char *text, struct place *place,
                        epu_layout *layout) {
    char *open = strchr(text, '['), *last = text + strlen(text) - 1;
    if (!open || *last != ']')
        return debug_fail(debugger, "`%s` is not a shape such as u8[200, 320]", text);
    *open = *last = '\0';
    if (!place_parse_type(text_trim(text), &place->element))
        return debug_fail(debugger, "`%s` is not a type", text);
    epu_layout own = {0};
    for (char *dimension = open + 1, *rest; dimension; dimension = rest) {
        int64_t size;
        rest = text_split(dimension, ",");
        if (!expression_scalar(&debugger->scope, dimension, &size, &debugger->error) ||
            !add_dimension(debugger, layout, size) || !add_dimension(debugger, &own, size))
            return false;
    }
    place->count = epu_layout_elements(&own);
    return place_check(debugger->scope.core, place, &debugger->error);
}

// A tensor, or a row of one, keeps the last of the tensor's dimensions. So does the copy that a C
// kernel has in OCM.
static bool infer_shape(struct debugger *debugger, const struct place *place,
                        const struct isa_argument *named, epu_layout *layout) {
    for (uint32_t axis = 0; axis < place->rank; axis++)
        if (!add_dimension(debugger, layout, place->axes[axis].count))
            return false;
    if (place->rank)
        return true;
    bool is_copy = place->kind == PLACE_OCM && named && named->kind <= ISA_ARGUMENT_INOUT;
    if (place->kind == PLACE_DDR || is_copy) {
        const epu_layout *whole =
            &debugger->device->bindings[is_copy ? named->slot : place->slot].buffer->layout;
        epu_layout part = *whole;
        while (part.rank > 1 && epu_layout_elements(&part) != place->count)
            memmove(part.shape, part.shape + 1, --part.rank * sizeof *part.shape);
        if (epu_layout_elements(&part) == place->count) {
            *layout = part;
            return true;
        }
    }
    return (place->count == 1 && layout->rank) ||
           add_dimension(debugger, layout, (int64_t)place->count);
}

static bool write_file(struct debugger *debugger, const char *path, const epu_layout *layout,
                       const void *data) {
    epu_error error;
    char shape[128];
    if (!claims_allow_output(console_of(debugger)->claims, path, &error) ||
        !epu_write_tensor(path, layout, data, &error))
        return debug_fail(debugger, "%.500s", error.message);
    printf("Saved %s as %s\n", epu_layout_text(layout, shape, sizeof shape), path);
    return true;
}

static epu_layout layout_of_selection(struct selection pes) {
    return (epu_layout){
        EPU_I32, 0, 2, {pes.rows.end - pes.rows.first, pes.columns.end - pes.columns.first}};
}

static bool save_place(struct debugger *debugger, const char *text, const char *path, char *shape) {
    const struct scope *scope = &debugger->scope;
    struct place place;
    if (!expression_place(scope, text, &place, &debugger->error))
        return false;
    if (place.rank && *shape)
        return debug_fail(debugger, "a slice has its own type and shape");
    if (place.element.is_wide && !*shape)
        return debug_fail(debugger,
                          "a tensor cannot hold 64-bit elements; give a shape such as u32[%" PRIu64
                          ", 2]",
                          place.count);
    const struct isa_argument *tensor = names_find_argument(scope, text);
    struct selection pes = place_pes(scope, &place);
    epu_layout layout = selection_count(pes) > 1 ? layout_of_selection(pes) : (epu_layout){0};
    if (!(*shape ? parse_shape(debugger, shape, &place, &layout)
                 : infer_shape(debugger, &place, tensor, &layout)))
        return false;
    layout.type = place.element.type;
    layout.fraction_bits = place.element.fraction_bits;
    size_t bytes = place.count * place_element_bytes(&place);
    char *data = malloc(bytes * selection_count(pes) + sizeof(uint32_t));
    if (!data)
        return debug_fail_for_memory(debugger);
    for (uint32_t i = 0; i < selection_count(pes); i++)
        place_read_bytes(scope->core, &place, selection_pe(pes, scope->core->n, i),
                         data + i * bytes);
    bool saved = write_file(debugger, path, &layout, data);
    free(data);
    return saved;
}

bool command_save(struct debugger *debugger, char *arguments) {
    const char *what = text_take_word(&arguments), *path = text_take_word(&arguments);
    if (!*path)
        return debug_fail(debugger, "usage: save PLACE FILE [TYPE[SHAPE]]");
    text_take(&arguments, "as");
    return save_place(debugger, what, path, arguments);
}
