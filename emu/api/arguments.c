#include "emu/api/arguments.h"

#include "isa/floats.h"

#include <stdlib.h>

_Static_assert((int)EPU_U8 == ISA_U8 && (int)EPU_F32 == ISA_F32, "the element types match");
_Static_assert((int)EPU_DIMENSION == ISA_ARGUMENT_DIMENSION, "the argument kinds match");
_Static_assert((int)EPU_FILE_F64 == ISA_FILE_F64, "the file types match");

enum { TEXT_BYTES = 256 };

// A scalar argument's value in one launch, and the argument that decided it.
struct scalar {
    const char *source; // NULL while it is unknown
    uint32_t value;
};

static bool is_tensor(const struct isa_argument *argument) {
    return argument->kind <= ISA_ARGUMENT_INOUT;
}

bool emu_kernel_init(epu_kernel *kernel, epu_program *program, const struct isa_kernel *declared) {
    *kernel = (epu_kernel){program, declared,
                           calloc(declared->argument_count + 1, sizeof *kernel->settings)};
    const uint32_t *specials = program->device->cores->state.scalars;
    for (size_t i = 0; kernel->settings && i < declared->argument_count; i++) {
        const struct isa_argument *argument = &declared->arguments[i];
        epu_argument *description = &kernel->settings[i].description;
        bool fixed_point = argument->fraction_bits >= 0;
        *description = (epu_argument){
            .name = argument->name,
            .kind = (epu_argument_kind)argument->kind,
            .layout = {.type = fixed_point ? EPU_FX : (epu_type)argument->element,
                       .fraction_bits = fixed_point ? (uint32_t)argument->fraction_bits : 0,
                       .rank = argument->rank},
            .has_default = argument->has_default,
            .file_type = (epu_file_type)argument->file_type};
        for (unsigned axis = 0; axis < argument->rank; axis++) {
            const struct isa_dimension *dimension = &argument->shape[axis];
            if (dimension->special)
                description->layout.shape[axis] = specials[dimension->special];
            else if (dimension->argument == ISA_NO_INDEX)
                description->layout.shape[axis] = dimension->size;
            else
                description->shape_names[axis] = declared->arguments[dimension->argument].name;
        }
    }
    return kernel->settings;
}

void emu_kernel_release(epu_kernel *kernel) {
    for (size_t i = 0; kernel->settings && i < kernel->declared->argument_count; i++)
        epu_free(kernel->settings[i].scratch);
    free(kernel->settings);
}

const epu_argument *epu_kernel_argument(const epu_kernel *kernel, size_t index) {
    for (size_t i = 0; i < kernel->declared->argument_count; i++)
        if (!kernel->declared->arguments[i].is_scratch && index-- == 0)
            return &kernel->settings[i].description;
    return NULL;
}

static struct emu_setting *find_setting(epu_kernel *kernel, const char *name, bool tensor,
                                        epu_error *error) {
    const struct isa_kernel *declared = kernel->declared;
    for (size_t i = 0; i < declared->argument_count; i++) {
        if (strcmp(declared->arguments[i].name, name) != 0)
            continue;
        if (is_tensor(&declared->arguments[i]) == tensor)
            return &kernel->settings[i];
        (void)emu_fail(error, "argument '%s' is a %s", name,
                       tensor ? "scalar, not a tensor" : "tensor, not a scalar");
        return NULL;
    }
    struct isa_buffer names = {0};
    for (size_t i = 0; i < declared->argument_count; i++)
        isa_buffer_printf(&names, "%s%s", i ? ", " : "", declared->arguments[i].name);
    (void)emu_fail(error, "kernel '%s' has no argument '%s'; it has %s", declared->name, name,
                   names.data ? names.data : "none");
    isa_buffer_free(&names);
    return NULL;
}

// Such as "u8[H,W,3]".
static const char *declared_text(const epu_argument *argument, char text[TEXT_BYTES]) {
    epu_layout element = argument->layout;
    element.rank = 0;
    size_t length = strlen(epu_layout_text(&element, text, TEXT_BYTES));
    for (uint32_t axis = 0; axis < argument->layout.rank && length < TEXT_BYTES; axis++) {
        char number[16];
        snprintf(number, sizeof number, "%u", argument->layout.shape[axis]);
        length +=
            (size_t)snprintf(text + length, TEXT_BYTES - length, "%c%s%s", axis ? ',' : '[',
                             argument->shape_names[axis] ? argument->shape_names[axis] : number,
                             axis + 1 == argument->layout.rank ? "]" : "");
    }
    return text;
}

static bool fits_declaration(const epu_argument *argument, const epu_layout *layout) {
    const epu_layout *wanted = &argument->layout;
    if (layout->type != wanted->type || layout->rank != wanted->rank ||
        (layout->type == EPU_FX && layout->fraction_bits != wanted->fraction_bits))
        return false;
    for (uint32_t axis = 0; axis < wanted->rank; axis++)
        if (!argument->shape_names[axis] && layout->shape[axis] != wanted->shape[axis])
            return false;
    return true;
}

bool epu_set_buffer(epu_kernel *kernel, const char *name, epu_buffer *buffer, epu_error *error) {
    struct emu_setting *setting = find_setting(kernel, name, true, error);
    char wanted[TEXT_BYTES], given[TEXT_BYTES];
    if (!setting)
        return false;
    if (buffer && buffer->device != kernel->program->device)
        return emu_fail(error, "the buffer for '%s' belongs to another device", name);
    if (buffer && !fits_declaration(&setting->description, &buffer->layout))
        return emu_fail(error, "argument '%s' is %s, but was given %s", name,
                        declared_text(&setting->description, wanted),
                        epu_layout_text(&buffer->layout, given, sizeof given));
    setting->buffer = buffer;
    return true;
}

static bool convert_scalar(const epu_argument *argument, double value, uint32_t *bits,
                           epu_error *error) {
    epu_type type = argument->layout.type;
    char text[TEXT_BYTES];
    declared_text(argument, text);
    if (type == EPU_F16 || type == EPU_F32) {
        *bits = type == EPU_F16 ? isa_f16_bits(value) : isa_f32_bits((float)value);
        return !isfinite(value) || isfinite(epu_element_value(&argument->layout, bits, 0)) ||
               emu_fail(error, "%s = %g is too large for %s", argument->name, value, text);
    }
    int width = 8 * (int)epu_type_bytes(type), fraction = (int)argument->layout.fraction_bits;
    bool is_unsigned = type == EPU_U8 || type == EPU_U16 || type == EPU_U32;
    double least = is_unsigned || argument->kind == EPU_DIMENSION ? 0 : -ldexp(1, width - 1);
    double limit = ldexp(1, width - !is_unsigned), scaled = ldexp(value, fraction);
    if (!(scaled >= least && scaled < limit))
        return emu_fail(error, "%s = %.10g is out of the range of %s, %.10g to %.10g",
                        argument->name, value, text, ldexp(least, -fraction),
                        ldexp(limit - 1, -fraction));
    if (type != EPU_FX && scaled != floor(scaled))
        return emu_fail(error, "%s = %.10g is not a whole number, as %s needs", argument->name,
                        value, text);
    *bits = (uint32_t)(int64_t)fmin(round(scaled), limit - 1);
    return true;
}

bool epu_set_scalar(epu_kernel *kernel, const char *name, double value, epu_error *error) {
    struct emu_setting *setting = find_setting(kernel, name, false, error);
    uint32_t bits;
    if (!setting || !convert_scalar(&setting->description, value, &bits, error))
        return false;
    setting->value = bits;
    setting->has_value = true;
    return true;
}

static bool learn_dimensions(const epu_kernel *kernel, size_t index, struct scalar *scalars,
                             epu_error *error) {
    const struct isa_argument *argument = &kernel->declared->arguments[index];
    const struct emu_setting *setting = &kernel->settings[index];
    for (unsigned axis = 0; axis < argument->rank; axis++) {
        if (argument->shape[axis].argument == ISA_NO_INDEX)
            continue;
        const struct isa_argument *named =
            &kernel->declared->arguments[argument->shape[axis].argument];
        struct scalar *scalar = &scalars[named->slot];
        uint32_t size = setting->buffer->layout.shape[axis];
        char wanted[TEXT_BYTES], given[TEXT_BYTES];
        if (scalar->source && scalar->value != size)
            return emu_fail(error, "argument '%s' is %s with %s = %u (from '%s'), but was given %s",
                            argument->name, declared_text(&setting->description, wanted),
                            named->name, scalar->value, scalar->source,
                            epu_layout_text(&setting->buffer->layout, given, sizeof given));
        if (!scalar->source)
            *scalar = (struct scalar){argument->name, size};
    }
    return true;
}

// Fills `scalars`, by register: from what was set, else the buffers but `ignored`, else defaults.
static bool resolve_scalars(const epu_kernel *kernel, const struct emu_setting *ignored,
                            struct scalar scalars[ISA_SCALAR_REGISTERS], epu_error *error) {
    const struct isa_argument *arguments = kernel->declared->arguments;
    size_t count = kernel->declared->argument_count;
    memset(scalars, 0, ISA_SCALAR_REGISTERS * sizeof *scalars);
    for (size_t i = 0; i < count; i++)
        if (kernel->settings[i].has_value)
            scalars[arguments[i].slot] =
                (struct scalar){arguments[i].name, kernel->settings[i].value};
    for (size_t i = 0; i < count; i++)
        if (kernel->settings[i].buffer && &kernel->settings[i] != ignored &&
            !learn_dimensions(kernel, i, scalars, error))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!is_tensor(&arguments[i]) && arguments[i].has_default &&
            !scalars[arguments[i].slot].source)
            scalars[arguments[i].slot] =
                (struct scalar){arguments[i].name, arguments[i].default_value};
    return true;
}

static bool implied_layout(const epu_kernel *kernel, const struct emu_setting *setting,
                           const struct scalar *scalars, epu_layout *layout, epu_error *error) {
    const struct isa_argument *arguments = kernel->declared->arguments;
    const struct isa_argument *argument = &arguments[setting - kernel->settings];
    *layout = setting->description.layout;
    for (unsigned axis = 0; axis < argument->rank; axis++) {
        if (argument->shape[axis].argument == ISA_NO_INDEX)
            continue;
        const struct isa_argument *named = &arguments[argument->shape[axis].argument];
        if (!scalars[named->slot].source)
            return emu_fail(error, "the shape of '%s' needs a value for %s", argument->name,
                            named->name);
        layout->shape[axis] = scalars[named->slot].value;
    }
    return true;
}

bool epu_argument_layout(epu_kernel *kernel, const char *name, epu_layout *layout,
                         epu_error *error) {
    struct emu_setting *setting = find_setting(kernel, name, true, error);
    struct scalar scalars[ISA_SCALAR_REGISTERS];
    return setting && resolve_scalars(kernel, setting, scalars, error) &&
           implied_layout(kernel, setting, scalars, layout, error);
}

epu_buffer *epu_alloc_argument(epu_kernel *kernel, const char *name, epu_error *error) {
    epu_layout layout;
    if (!epu_argument_layout(kernel, name, &layout, error))
        return NULL;
    epu_buffer *buffer = epu_alloc(kernel->program->device, &layout, error);
    if (buffer)
        find_setting(kernel, name, true, error)->buffer = buffer;
    return buffer;
}

void epu_unset_arguments(epu_kernel *kernel) {
    for (size_t i = 0; i < kernel->declared->argument_count; i++) {
        kernel->settings[i].buffer = NULL;
        kernel->settings[i].has_value = false;
    }
}

static epu_buffer *new_scratch(epu_device *device, const struct isa_argument *argument,
                               const epu_layout *layout, epu_error *error) {
    if (layout->type == EPU_U8 && argument->content_bytes &&
        argument->content_bytes == epu_layout_elements(layout))
        return epu_wrap(device, layout, (void *)argument->contents, error);
    epu_buffer *buffer = epu_alloc(device, layout, error);
    if (!buffer || epu_copy_in(buffer, 0, argument->contents, argument->content_bytes, error))
        return buffer;
    epu_free(buffer);
    return NULL;
}

// The last launch's buffer serves again if the shape is the same.
static epu_buffer *own_scratch(const epu_kernel *kernel, struct emu_setting *setting,
                               const struct scalar *scalars, epu_error *error) {
    epu_layout layout;
    epu_error cause;
    if (!implied_layout(kernel, setting, scalars, &layout, error))
        return NULL;
    if (setting->scratch && memcmp(&setting->scratch->layout, &layout, sizeof layout) == 0)
        return setting->scratch;
    epu_free(setting->scratch);
    const struct isa_argument *argument = &kernel->declared->arguments[setting - kernel->settings];
    setting->scratch = new_scratch(kernel->program->device, argument, &layout, &cause);
    if (!setting->scratch)
        emu_error_set(error, cause.status, "scratch tensor '%s': %s", setting->description.name,
                      cause.message);
    return setting->scratch;
}

static void bind_tensor(epu_device *device, const struct isa_argument *argument,
                        epu_buffer *buffer) {
    device->bindings[argument->slot] =
        (struct emu_binding){.name = argument->name,
                             .buffer = buffer,
                             .data = buffer->data,
                             .bytes = buffer->bytes,
                             .writable = argument->kind != ISA_ARGUMENT_IN};
}

// Tensors first: a dimension is only missing because its tensor is.
static bool has_every_argument(const epu_kernel *kernel, const struct scalar *scalars,
                               epu_error *error) {
    for (int tensors = 1; tensors >= 0; tensors--) {
        for (size_t i = 0; i < kernel->declared->argument_count; i++) {
            const struct isa_argument *argument = &kernel->declared->arguments[i];
            const struct emu_setting *setting = &kernel->settings[i];
            char text[TEXT_BYTES];
            if (is_tensor(argument) != tensors || argument->is_scratch)
                continue;
            if (tensors ? !setting->buffer : !scalars[argument->slot].source)
                return emu_fail(error, "kernel '%s' needs its argument '%s', %s",
                                kernel->declared->name, argument->name,
                                declared_text(&setting->description, text));
        }
    }
    return true;
}

static bool bind_tensors(const epu_kernel *kernel, const struct scalar *scalars, epu_error *error) {
    for (size_t i = 0; i < kernel->declared->argument_count; i++) {
        const struct isa_argument *argument = &kernel->declared->arguments[i];
        struct emu_setting *setting = &kernel->settings[i];
        if (!is_tensor(argument))
            continue;
        epu_buffer *buffer =
            setting->buffer ? setting->buffer : own_scratch(kernel, setting, scalars, error);
        if (!buffer)
            return false;
        bind_tensor(kernel->program->device, argument, buffer);
    }
    return true;
}

bool emu_bind_arguments(const epu_kernel *kernel, epu_error *error) {
    epu_device *device = kernel->program->device;
    struct scalar scalars[ISA_SCALAR_REGISTERS];
    if (!resolve_scalars(kernel, NULL, scalars, error))
        return false;
    memset(device->bindings, 0, sizeof device->bindings);
    if (!has_every_argument(kernel, scalars, error) || !bind_tensors(kernel, scalars, error))
        return false;
    for (struct emu_binding *binding = device->bindings;
         binding < device->bindings + ISA_MAX_BUFFERS; binding++)
        while (device->bindings[binding->canonical].buffer != binding->buffer)
            binding->canonical++;
    for (uint32_t core = 0; core < device->machine.cores; core++)
        for (unsigned reg = 0; reg < ISA_SCALAR_REGISTERS; reg++)
            device->cores[core].state.scalars[reg] = scalars[reg].value;
    return true;
}
