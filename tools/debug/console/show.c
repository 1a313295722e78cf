#include "tools/debug/console/show.h"

#include "tools/base/style.h"

#include <math.h>
#include <string.h>

enum { SHADES = 10, LINE_COLUMNS = 64 };

// From cold to hot: characters for any output, and the colours of a 256-colour terminal.
static const char shade_characters[SHADES + 1] = ".,:-=+*%#@";
static const uint8_t shade_colours[SHADES] = {17, 19, 55, 91, 126, 161, 197, 203, 209, 221};

// What the selected PEs' values have in common.
struct survey {
    int64_t least, greatest;
    double low, high; // their magnitudes, of those that are finite
    int width;
    bool has_off;
    enum value_state missing; // why some have no value
};

static struct survey survey(const struct scope *scope, const struct format *format,
                            const struct values *values) {
    int64_t first = values->each[selection_pe(scope->pes, scope->core->n, 0)];
    struct survey found = {
        first, first, INFINITY, -INFINITY, scope->pes.columns.end > 10 ? 2 : 1, false, VALUE_KNOWN};
    for (uint32_t i = 0; i < selection_count(scope->pes); i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        found.has_off |= !pe_is_on(scope->core, pe);
        if (values->states[pe]) {
            found.missing = values->states[pe];
            continue;
        }
        double magnitude = format_magnitude(format, values->each[pe]);
        if (isfinite(magnitude) && magnitude < found.low)
            found.low = magnitude, found.least = values->each[pe];
        if (isfinite(magnitude) && magnitude > found.high)
            found.high = magnitude, found.greatest = values->each[pe];
        int width = (int)strlen(format_value(format, values->each[pe], format->letter == 'q').text);
        found.width = width > found.width ? width : found.width;
    }
    return found;
}

static int shade_of(const struct survey *survey, const struct format *format, int64_t value) {
    double share = (format_magnitude(format, value) - survey->low) / (survey->high - survey->low);
    return share >= 1 ? SHADES - 1 : share > 0 ? (int)(share * (double)SHADES) : 0;
}

static void begin_colour(int shade) {
    if (style_has_colour(stdout))
        printf("\033[48;5;%d;38;5;%dm", shade_colours[shade], shade < SHADES - 3 ? 231 : 16);
}

static void end_colour(void) {
    fputs(style_code(stdout, STYLE_PLAIN), stdout);
}

static void explain_off(const struct scope *scope, const char *mark) {
    const struct emu_core *core = scope->core;
    struct isa_buffer guard = {0};
    names_print_register(scope, pe_mask(core), &guard);
    if (map_is_c(core->code, core->state.pc))
        printf("%s is off here\n", mark);
    else
        printf("%s is off in the next instruction, under @%s\n", mark,
               guard.data ? guard.data : "");
    isa_buffer_free(&guard);
}

static void explain_missing(const struct survey *found) {
    if (found->missing)
        printf("? is %s\n", value_state_text(found->missing));
}

// `value` is NULL if there is none.
static void show_cell(const struct survey *found, const struct format *format, const int64_t *value,
                      bool is_on, bool is_last) {
    struct value_text text =
        value ? format_value(format, *value, format->letter == 'q') : (struct value_text){"?"};
    int padding = found->width - (int)strlen(text.text);
    if (is_on)
        printf("%*s%s%s", padding + 1, "", text.text, found->has_off && !is_last ? " " : "");
    else
        printf("%*s(%s)", padding, "", text.text);
}

void show_grid(const struct scope *scope, const struct format *format, const struct values *values,
               bool is_coloured) {
    struct survey found = survey(scope, format, values);
    struct range rows = scope->pes.rows, columns = scope->pes.columns;
    printf("%s    ", style_code(stdout, STYLE_DIM));
    for (uint32_t column = columns.first; column < columns.end; column++)
        printf("%*u", found.width + 1 + (found.has_off && column > columns.first), column);
    printf("%s\n", style_code(stdout, STYLE_PLAIN));
    for (uint32_t row = rows.first; row < rows.end; row++) {
        style_print(stdout, STYLE_DIM, "%2u |", row);
        for (uint32_t column = columns.first; column < columns.end; column++) {
            uint32_t pe = row * scope->core->n + column;
            bool is_on = pe_is_on(scope->core, pe);
            if (!is_on)
                fputs(style_code(stdout, STYLE_DIM), stdout);
            else if (is_coloured)
                begin_colour(shade_of(&found, format, values->each[pe]));
            show_cell(&found, format, values->states[pe] ? NULL : &values->each[pe], is_on,
                      column + 1 == columns.end);
            end_colour();
        }
        putchar('\n');
    }
    if (found.has_off)
        explain_off(scope, "( )");
    explain_missing(&found);
}

static void show_shade(int shade) {
    char character = style_has_colour(stdout) ? ' ' : shade_characters[shade];
    begin_colour(shade);
    printf("%c%c", character, character);
    end_colour();
}

void show_heat_map(const struct scope *scope, const struct format *format,
                   const struct values *values) {
    struct survey found = survey(scope, format, values);
    struct range rows = scope->pes.rows, columns = scope->pes.columns;
    printf("%s    ", style_code(stdout, STYLE_DIM));
    for (uint32_t column = columns.first; column < columns.end; column += 2)
        printf(column + 2 < columns.end ? "%-4u" : "%u", column);
    printf("%s\n", style_code(stdout, STYLE_PLAIN));
    for (uint32_t row = rows.first; row < rows.end; row++) {
        style_print(stdout, STYLE_DIM, "%2u |", row);
        for (uint32_t column = columns.first; column < columns.end; column++) {
            uint32_t pe = row * scope->core->n + column;
            if (pe_is_on(scope->core, pe) && values->states[pe])
                printf("??");
            else if (pe_is_on(scope->core, pe))
                show_shade(shade_of(&found, format, values->each[pe]));
            else
                printf("()");
        }
        putchar('\n');
    }
    printf("%s ", format_value(format, found.least, false).text);
    for (int shade = 0; shade < SHADES; shade++)
        show_shade(shade);
    printf(" %s\n", format_value(format, found.greatest, false).text);
    if (found.has_off)
        explain_off(scope, "()");
    explain_missing(&found);
}

void show_summary(const struct scope *scope, const struct place *place, struct format format) {
    struct values all = {0}, *values = &all;
    struct scope own = *scope;
    own.pes = place_pes(scope, place);
    uint32_t count = selection_count(own.pes), set = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pe = selection_pe(own.pes, scope->core->n, i);
        values->each[pe] = place_read(scope->core, place, pe);
        set += values->each[pe] != 0;
    }
    format = format_for(format, place->element);
    struct survey found = survey(&own, &format, values);
    struct value_text least = format_value(&format, found.least, false);
    if (count == 1)
        printf("%s\n", least.text);
    else if (place->kind == PLACE_REGISTER && isa_is_predicate(place->slot))
        printf("true in %u of %u PEs\n", set, count);
    else if (found.least == found.greatest)
        printf("%s in all %u PEs\n", least.text, count);
    else
        printf("%s to %s\n", least.text, format_value(&format, found.greatest, false).text);
}

void show_range(const struct scope *scope, const struct format *format,
                const struct values *values) {
    struct values on = *values;
    for (uint32_t pe = 0; pe < scope->core->pes && pe_is_any_on(scope); pe++)
        on.states[pe] = pe_is_on(scope->core, pe) ? on.states[pe] : VALUE_LOST;
    struct survey found = survey(scope, format, &on);
    printf("%s to %s\n", format_value(format, found.least, false).text,
           format_value(format, found.greatest, false).text);
}

static struct value_text element_text(const struct scope *scope, const struct place *place,
                                      const struct format *format, uint64_t index, uint32_t pe) {
    struct place element = place_element(place, index, (int32_t)pe);
    return format_value(format, place_read(scope->core, &element, pe), true);
}

static int label_line(const struct scope *scope, const struct place *place, uint64_t index,
                      uint32_t pe, struct isa_buffer *label) {
    struct place element = place_element(place, index, (int32_t)pe);
    label->size = 0;
    place_print(scope, &element, label);
    isa_buffer_printf(label, ":");
    return (int)label->size;
}

static bool is_interrupted(const struct scope *scope) {
    return atomic_load(&scope->core->device->interrupted);
}

// A tensor's lines keep step with its rows.
static uint32_t elements_per_line(const struct scope *scope, const struct place *place, int width) {
    uint32_t count = 16;
    while (count > 1 && count * (uint32_t)(width + 1) > LINE_COLUMNS)
        count /= 2;
    if (place->kind != PLACE_DDR || place->rank)
        return count;
    const epu_layout *layout = &scope->core->device->bindings[place->slot].buffer->layout;
    uint32_t row = layout->rank > 1 ? layout->shape[layout->rank - 1] : 0;
    return row == 0 || row > count ? count : row > 4 ? row : count / row * row;
}

// A slice starts a line for each of its rows. A last axis as short as a pixel's is no row.
static uint64_t elements_per_row(const struct place *place) {
    if (!place->rank)
        return UINT64_MAX;
    uint64_t last = place->axes[place->rank - 1].count;
    return place->rank > 2 && last <= 4 ? last * place->axes[place->rank - 2].count : last;
}

void show_memory(const struct scope *scope, const struct place *place,
                 const struct format *format) {
    struct selection pes = place_pes(scope, place);
    uint32_t n = scope->core->n, last_pe = selection_pe(pes, n, selection_count(pes) - 1);
    int width = 1;
    for (uint32_t i = 0; i < selection_count(pes); i++) {
        for (uint64_t k = 0; k < place->count && !is_interrupted(scope); k++) {
            struct value_text text = element_text(scope, place, format, k, selection_pe(pes, n, i));
            width = (int)strlen(text.text) > width ? (int)strlen(text.text) : width;
        }
    }

    struct isa_buffer label = {0};
    uint64_t line = elements_per_line(scope, place, width), row = elements_per_row(place);
    uint64_t last = place->count ? place->count - 1 : 0;
    int label_width = label_line(scope, place, last - last % row % line, last_pe, &label);
    for (uint32_t i = 0; i < selection_count(pes); i++) {
        uint32_t pe = selection_pe(pes, n, i);
        for (uint64_t k = 0, end; k < place->count && !is_interrupted(scope); k = end) {
            end = k + (row - k % row < line ? row - k % row : line);
            label_line(scope, place, k, pe, &label);
            style_print(stdout, STYLE_DIM, "%-*s", label_width, label.data ? label.data : "");
            for (uint64_t j = k; j < end && j < place->count; j++)
                printf(" %*s", width, element_text(scope, place, format, j, pe).text);
            putchar('\n');
        }
    }
    isa_buffer_free(&label);
}
