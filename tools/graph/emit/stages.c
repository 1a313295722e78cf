// The body of a stage's function. For each tile it brings the windows in, has the MAC units fill in
// the sums if there is a product, deals the elements to the PEs, and sends the result out.
#include "tools/graph/emit/emit.h"

static bool is_tiled(const struct tiling *tiling) {
    return shape_elements(tiling->counts) > 1;
}

// Such a window is only brought in when it moves.
static bool may_stay(const struct tiling *tiling, const struct tile_window *window) {
    int position = tiling->tile.rank - 1;
    if (!is_tiled(tiling) || !is_transferred(window) || window->is_written)
        return false;
    while (tiling->counts.size[axis_at(position, tiling->tile.rank, tiling->inner_axis)] == 1)
        position--;
    return !(window->variables >>
                 (VARIABLE_TILE + axis_at(position, tiling->tile.rank, tiling->inner_axis)) &
             1);
}

static void declare_windows(struct writer *out, const struct tiling *tiling) {
    struct graph *g = out->g;
    out->window_names = NEW(g, const char *, tiling->windows.count);
    for (size_t i = 0; i < tiling->windows.count; i++) {
        const struct tile_window *window = &tiling->windows.items[i];
        const char *type = type_facts(window->tensor->type)->c_name;
        const char *name = window->is_sums      ? "sums"
                           : window->is_written ? "out"
                                                : graph_text(g, "in%zu", i);
        const char *address =
            window->tensor->place == PLACE_OCM
                ? graph_text(g, "activations + %s_at", operand_name(out, window->tensor))
                : graph_text(g, "work + %" PRId64, window->work_offset);
        write_line(out, "%s *%s = (%s *)(%s); // %s", type, name, type, address,
                   is_transferred(window) && !shapes_equal(window->extent, window->tensor->shape)
                       ? graph_text(g, "%s of %s", shape_text(g, window->extent),
                                    shape_text(g, window->tensor->shape))
                       : shape_text(g, window->extent));
        if (may_stay(tiling, window))
            write_line(out, "int %s_holds = -1;", name);
        out->window_names[i] = name;
    }
}

static void open_tiles(struct writer *out, const struct tiling *tiling) {
    struct graph *g = out->g;
    int64_t count = shape_elements(tiling->counts);
    struct expr *tile = expr_reduced_variable(g, count);
    if (g->request->machine.cores > 1 && !tiling->stage->scatters)
        open_block(out, "core_for(tile, %" PRId64 ")", count);
    else
        open_block(out, "for (int tile = 0; tile < %" PRId64 "; tile++)", count);
    give_name(out, tile, "tile");
    struct index numbers = split_count(g, tile, tiling->counts, tiling->inner_axis);
    for (int axis = 0; axis < tiling->tile.rank; axis++) {
        if (tiling->counts.size[axis] == 1)
            continue;
        write_line(out, "int tile%d = %s;", axis, write_bare_value(out, numbers.at[axis]));
        give_name(out, tile_number(g, tiling, axis), graph_text(g, "tile%d", axis));
    }
}

static void write_window_in(struct writer *out, const struct tiling *tiling, size_t number) {
    const struct tile_window *window = &tiling->windows.items[number];
    const char *name = out->window_names[number];
    struct expr *start = window_start(out->g, window);
    if (reads_memory(start) || window->is_written)
        write_line(out, "dma_wait();");
    if (!may_stay(tiling, window)) {
        write_transfer(out, window, name, true);
        return;
    }
    const char *place = write_value(out, start);
    open_block(out, "if (%s_holds != %s)", name, place);
    write_line(out, "%s_holds = %s;", name, place);
    write_transfer(out, window, name, true);
    close_block(out);
}

enum side { LEFT, RIGHT, SUMS };

static const char *first_operand(struct writer *out, const struct product *product,
                                 enum side side) {
    struct graph *g = out->g;
    const struct expr *fetch = side == LEFT ? product->left : side == RIGHT ? product->right : NULL;
    const char *text = out->window_names[fetch ? (size_t)fetch->value.integer : product->sums];
    if (fetch && !is_integer(fetch->arguments[0], 0))
        text = graph_text(g, "%s + %s", text, write_value(out, fetch->arguments[0]));
    for (int i = 0; i < product->outer_count; i++) {
        const struct product_loop *loop = &product->outer[i];
        int64_t step = side == LEFT ? loop->left : side == RIGHT ? loop->right : loop->sum;
        text = step ? graph_text(g, "%s + p%d * %" PRId64, text, i, step) : text;
    }
    return text;
}

static const char *mac_type(const struct expr *fetch) {
    enum type type = fetch->tensor->type;
    return type == TYPE_F16 ? "f16" : type == TYPE_I16 ? "i16" : type == TYPE_U8 ? "u8" : "i8";
}

static void write_product(struct writer *out, const struct product *product) {
    struct graph *g = out->g;
    const char *resumes = "0";
    for (int i = 0; i < product->outer_count; i++) {
        open_block(out, "for (int p%d = 0; p%d < %s; p%d++)", i, i,
                   write_value(out, product->outer[i].count), i);
        resumes = product->outer[i].sum ? resumes : graph_text(g, "%s | p%d", resumes, i);
    }
    const struct product_loop *loops[] = {&product->columns, &product->run, &product->taps,
                                          &product->rows, &product->lines};
    const char *counts[ISA_COUNT(loops)];
    for (size_t i = 0; i < ISA_COUNT(loops); i++)
        counts[i] = write_bare_value(out, loops[i]->count);
    const char *left_at = first_operand(out, product, LEFT),
               *right_at = first_operand(out, product, RIGHT);
    write_line(out, "graph_dots(%s, %s, .held = %s, .broadcast = %s, .sums = %s,",
               mac_type(product->right), mac_type(product->left), right_at, left_at,
               first_operand(out, product, SUMS));
    write_line(out,
               "           .columns = %s, .column_step = %" PRId64
               ", .run = %s, .taps = %s, .tap_step = %" PRId64 ",",
               counts[0], product->columns.right, counts[1], counts[2], product->taps.left);
    write_line(out, "           .rows = %s, .row_step = %" PRId64 ", .sum_row_step = %" PRId64 ",",
               counts[3], product->rows.left, product->rows.sum);
    write_line(out,
               "           .lines = %s, .line_step = %" PRId64 ", .sum_line_step = %" PRId64
               ", .resumes = %s);",
               counts[4], product->lines.left, product->lines.sum, resumes);
    for (int i = 0; i < product->outer_count; i++)
        close_block(out);
}

static void write_tile(struct writer *out, const struct tiling *tiling) {
    const struct tile_window *target = &tiling->windows.items[tiling->place->value.integer];
    bool waits = is_tiled(tiling) && is_transferred(target);
    for (size_t i = 0; i < tiling->windows.count; i++)
        if (is_transferred(&tiling->windows.items[i]) && tiling->windows.items[i].is_read) {
            write_window_in(out, tiling, i);
            waits = true;
        }
    if (waits)
        write_line(out, "dma_wait();");
    if (tiling->has_product)
        write_product(out, &tiling->product);
    write_elements(out, tiling);
    if (is_transferred(target))
        write_transfer(out, target, "out", false);
}

void write_stage(struct writer *out, const struct stage *stage) {
    struct graph *g = out->g;
    struct tiling tiling = choose_tiling(g, stage);
    g->work_bytes = greatest_of(g->work_bytes, tiling.bytes);
    if (g->request->machine.cores > 1 && (stage->scatters || !is_tiled(&tiling)))
        write_line(out, "FIRST_CORE_ONLY;");
    declare_windows(out, &tiling);
    if (is_tiled(&tiling))
        open_tiles(out, &tiling);
    write_tile(out, &tiling);
    if (is_tiled(&tiling))
        close_block(out);
    if (stage->target->place != PLACE_OCM)
        write_line(out, "dma_wait();");
    isa_clear(g->pool, &tiling.windows);
}
