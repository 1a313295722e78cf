// A slice is a place with gaps. Its name is looked up as a whole, and each index then either fixes
// an axis or gives the place an axis of its own.
#include "tools/debug/core/values/slices.h"

#include "tools/debug/core/c/evaluate.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// ---- The text

// The `..` or `:` of a range, in an index that ends at `end` or at a comma; or NULL.
static const char *find_range_mark(const char *index, const char *end) {
    unsigned choices = 0; // whose colons are still to come
    for (const char *at = index; at < end && *at != ','; at += text_piece_length(at)) {
        if (strncmp(at, "..", 2) == 0 || (*at == ':' && !choices))
            return at;
        choices += (unsigned)((*at == '?') - (*at == ':'));
    }
    return NULL;
}

static bool is_star(const char *index) {
    index += strspn(index, " \t");
    return *index == '*' && strchr(",]", index[1 + strspn(index + 1, " \t")]);
}

static bool has_range(const char *bracket, const char *end) {
    for (const char *at = bracket; at < end; at += at == bracket ? 1 : text_piece_length(at))
        if ((at == bracket || *at == ',') && (is_star(at + 1) || find_range_mark(at + 1, end)))
            return true;
    return false;
}

size_t slice_length(const char *text) {
    const char *at = text + text_name_length(text);
    bool is_slice = false;
    for (size_t length; at > text && *at == '['; at += length) {
        length = text_piece_length(at);
        is_slice |= at[length - 1] == ']' && has_range(at, at + length - 1);
    }
    return is_slice ? (size_t)(at - text) : 0;
}

// ---- The axes

struct slicer {
    const struct scope *scope;
    const char *name;
    epu_layout whole;
    uint32_t axis;   // the next
    uint64_t stride; // the bytes of one element of the axis before it
    struct place *place;
    epu_error *error;
};

struct stretch {
    int64_t first, end, step;
};

// Leaves the default if the text is empty.
static bool read_bound(const struct slicer *slicer, char *text, int64_t *value) {
    text = text_trim(text);
    return !*text || expression_scalar(slicer->scope, text, value, slicer->error);
}

static bool read_range(const struct slicer *slicer, char *text, char *mark, struct stretch *range) {
    bool includes_last = *mark == '.';
    char *second = mark + 1 + includes_last, *step = NULL;
    *mark = '\0';
    if (!includes_last && (step = (char *)find_range_mark(second, second + strlen(second))))
        *step++ = '\0';
    int64_t last = range->end - includes_last;
    if (!read_bound(slicer, text, &range->first) || !read_bound(slicer, second, &last) ||
        (step && !read_bound(slicer, step, &range->step)))
        return false;
    range->end = last < INT64_MAX ? last + includes_last : last;
    return range->step > 0 || isa_fail(slicer->error, "a step must be 1 or more");
}

static bool take_axis(struct slicer *slicer, char *index) {
    char shape[128];
    epu_layout_text(&slicer->whole, shape, sizeof shape);
    if (slicer->axis == slicer->whole.rank)
        return isa_fail(slicer->error, "`%s` is %s, so it has too many indices", slicer->name,
                        shape);
    uint32_t size = slicer->whole.shape[slicer->axis++];
    struct stretch range = {0, size, 1};
    char *mark = (char *)find_range_mark(index, index + strlen(index));
    bool is_one = !mark && strcmp(index, "*") != 0;
    if ((mark && !read_range(slicer, index, mark, &range)) ||
        (is_one && !expression_scalar(slicer->scope, index, &range.first, slicer->error)))
        return false;
    if (range.first < 0 || range.first >= size || range.end > size)
        return isa_fail(slicer->error, "index %" PRId64 " is outside `%s`, which is %s",
                        range.first < 0 || range.first >= size ? range.first : range.end - 1,
                        slicer->name, shape);
    if (range.end <= range.first)
        return isa_fail(slicer->error, "a range of `%s` is empty", slicer->name);

    struct place *place = slicer->place;
    slicer->stride /= size;
    place->address += (uint32_t)((uint64_t)range.first * slicer->stride);
    if (!is_one) {
        uint32_t count = (uint32_t)((range.end - range.first - 1) / range.step + 1);
        place->axes[place->rank++] =
            (struct place_axis){count, (uint32_t)(slicer->stride * (uint64_t)range.step)};
        place->count *= count;
    }
    return true;
}

// Axes that have no index are taken whole.
static bool take_axes(struct slicer *slicer, char *brackets) {
    slicer->stride = slicer->place->count * place_element_bytes(slicer->place);
    slicer->place->count = 1;
    for (size_t length; *brackets; brackets += length) {
        length = text_piece_length(brackets);
        brackets[length - 1] = '\0';
        for (char *index = brackets + 1, *rest; index; index = rest) {
            rest = text_split(index, ",");
            if (!take_axis(slicer, text_trim(index)))
                return false;
        }
    }
    while (slicer->axis < slicer->whole.rank)
        if (!take_axis(slicer, (char[]){"*"}))
            return false;
    return true;
}

static bool find_whole(struct slicer *slicer) {
    const struct scope *scope = slicer->scope;
    struct place *place = slicer->place;
    if (!expression_place(scope, slicer->name, place, slicer->error))
        return false;
    if (c_applies(scope, slicer->name))
        return c_shape(scope, slicer->name, &slicer->whole, slicer->error);
    if (place->kind != PLACE_DDR || !names_find_argument(scope, slicer->name))
        return isa_fail(slicer->error,
                        "`%s` is not a tensor; for a run of memory, write ELEMENT@COUNT",
                        slicer->name);
    slicer->whole = scope->core->device->bindings[place->slot].buffer->layout;
    return true;
}

bool slice_find(const struct scope *scope, const char *text, struct place *place,
                epu_error *error) {
    size_t length = text_name_length(text);
    char *name = strndup(text, length), *brackets = strdup(text + length);
    struct slicer slicer = {scope, name, .place = place, .error = error};
    bool found = name && brackets ? find_whole(&slicer) && take_axes(&slicer, brackets)
                                  : isa_fail(error, "out of memory");
    free(name);
    free(brackets);
    return found;
}
