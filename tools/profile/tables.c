#include "tools/profile/tables.h"

#include "tools/base/files/kinds.h"
#include "tools/base/style.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// For each 32 bits moved; docs/reference/machine.md gives the source.
enum { REGISTER_ENERGY = 1, LRM_ENERGY = 3, OCM_ENERGY = 70, DDR_ENERGY = 225 };

struct cell cell_of(const char *format, ...) {
    struct cell cell;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell.text, sizeof cell.text, format, arguments);
    va_end(arguments);
    return cell;
}

struct cell percent_cell(uint64_t part, uint64_t whole) {
    return cell_of("%.1f%%", 100 * share_of(part, whole));
}

struct cell count_cell(uint64_t count) {
    return cell_of("%s", grouped_text(count).text);
}

static struct cell bytes_cell(uint64_t bytes) {
    return cell_of("%s", bytes_text(bytes).text);
}

struct cell indented_cell(const char *name, uint32_t depth) {
    return cell_of("%*s%s", 2 * (int)(depth < 8 ? depth : 8), "", name);
}

struct cell category_cell(const char *prefix, const char *name) {
    struct cell cell = cell_of("%s%s", prefix, name);
    for (char *c = cell.text; (c = strchr(c, '_'));)
        *c = ' ';
    return cell;
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static struct cell stall_cell(const uint64_t *stall, uint64_t cycles) {
    size_t cause = heaviest_stall(stall);
    if (cause == ISA_STALLS || share_of(stall[cause], cycles) < 0.01)
        return cell_of("%s", "");
    return cell_of("%s %.0f%%", category_cell("", isa_stall_names[cause]).text,
                   100 * share_of(stall[cause], cycles));
}

static enum activity main_activity(const uint64_t *stall, uint64_t cycles) {
    size_t cause = heaviest_stall(stall);
    return cause < ISA_STALLS && stall[cause] >= cycles - stall[cause]
               ? activity_of_stall((enum isa_stall)cause)
               : ACTIVITY_COMPUTE;
}

struct cell line_stall_cell(const struct line_total *line) {
    struct cell stall = stall_cell(line->own.stall, line->own.cycles);
    const struct line_number *awaited = &line->awaited;
    if (!awaited->file || !*stall.text)
        return stall;
    if (awaited->file == line->place.file)
        return cell_of("%s (line %u)", stall.text, awaited->line);
    return cell_of("%s (%s:%u)", stall.text, base_name(awaited->file), awaited->line);
}

struct cell active_pes_cell(const struct profile *profile, const struct cost *cost) {
    if (!cost->simd_issued)
        return cell_of("%s", "");
    return cell_of("%.0f%%",
                   100 * share_of(cost->active_pes, cost->simd_issued * profile_pes(profile)));
}

struct cell profile_title(const struct profile *profile) {
    const struct part_total *kernels = (const struct part_total *)profile->kernels.data;
    size_t count = profile->kernels.size / sizeof *kernels;
    uint64_t launches = profile->all.entries;
    uint32_t cores = profile->config.cores;
    struct cell where = epu_machine_is_preset(&profile->device->machine)
                            ? cell_of("%u %s core%s", cores, profile->target, plural(cores))
                            : cell_of("%u core%s of a custom machine", cores, plural(cores));
    return cell_of("%s, %s launch%s on %s",
                   count == 1 ? kernels->name : cell_of("%zu kernels", count).text,
                   grouped_text(launches).text, launches == 1 ? "" : "es", where.text);
}

struct cell profile_headline(const struct profile *profile) {
    const epu_stats *stats = &profile->all.stats;
    double clock_hz = (double)profile->config.clock_hz;
    return cell_of("%s cycle%s, %s at %g GHz; %s instruction%s", grouped_text(stats->cycles).text,
                   plural(stats->cycles), duration_text((double)stats->cycles / clock_hz).text,
                   clock_hz / 1e9, grouped_text(stats->instructions).text,
                   plural(stats->instructions));
}

void table_add_row(struct table *table, const struct row *row) {
    isa_buffer_append(&table->rows, row, sizeof *row);
}

static int by_bar(const void *a, const void *b) {
    const struct row *x = a, *y = b;
    return x->bar != y->bar ? (x->bar < y->bar ? 1 : -1) : strcmp(x->cells->text, y->cells->text);
}

bool table_rank_rows(struct table *table, size_t first, size_t limit) {
    size_t count = table->rows.size / sizeof(struct row) - first;
    if (count)
        qsort((struct row *)table->rows.data + first, count, sizeof(struct row), by_bar);
    if (count > limit)
        table->rows.size = (first + limit) * sizeof(struct row);
    return count > limit;
}

static void add_category(struct table *table, struct cell name, enum activity activity,
                         uint64_t cycles, uint64_t all) {
    if (cycles)
        table_add_row(table, &(struct row){{name, count_cell(cycles), percent_cell(cycles, all)},
                                           .bar = share_of(cycles, all),
                                           .activity = activity});
}

static struct table cycles_table(const struct profile *profile) {
    struct table table = {.columns = "lrrb", .headings = {"Category", "cycles", "share", ""}};
    const epu_stats *stats = &profile->all.stats;
    for (enum isa_work work = 0; work < ISA_WORKS; work++)
        add_category(&table, category_cell("", isa_work_names[work]), activity_of_work(work),
                     stats->exec[work], stats->cycles);
    for (enum isa_stall cause = 0; cause < ISA_STALLS; cause++)
        add_category(&table, category_cell("stall: ", isa_stall_names[cause]),
                     activity_of_stall(cause), stats->stall[cause], stats->cycles);
    table_rank_rows(&table, 0, SIZE_MAX);
    if (profile->config.cores > 1)
        table.note = cell_of("Of the slowest core.");
    return table;
}

static struct table parts_table(const struct profile *profile, const struct isa_buffer *parts,
                                const char *title, const char *entries) {
    struct table table = {.columns = "lrrbrl",
                          .headings = {title, "cycles", "share", "", entries, "main stall"}};
    uint64_t all = profile->all.stats.cycles;
    EACH_ITEM (const struct part_total, part, parts) {
        const epu_stats *stats = &part->stats;
        table_add_row(&table,
                      &(struct row){{indented_cell(part->name, part->depth),
                                     count_cell(stats->cycles),
                                     percent_cell(stats->cycles, all),
                                     {""},
                                     count_cell(part->entries),
                                     stall_cell(stats->stall, stats->cycles)},
                                    .bar = share_of(stats->cycles, all),
                                    .activity = main_activity(stats->stall, stats->cycles)});
    }
    return table;
}

static size_t length_before_comment(const char *text, bool is_c) {
    size_t length = 0;
    for (char quote = 0; text[length]; length++) {
        char c = text[length];
        if (!quote && ((c == ';' && !is_c) || (c == '/' && text[length + 1] == '/')))
            break;
        if (quote && c == '\\' && text[length + 1])
            length++;
        else if (quote ? c == quote : c == '"' || c == '\'')
            quote = (char)(quote ? 0 : c);
    }
    return length;
}

struct cell code_cell(struct sources *sources, const struct line_total *line) {
    const char *text = sources_line(sources, line->place.file, line->place.line);
    text = text ? text : line->instruction ? line->instruction : "";
    const char *end = text + length_before_comment(text, path_is_c(line->place.file) ||
                                                             path_is_header(line->place.file));
    struct cell cell = {""};
    for (size_t length = 0; text < end && length + 1 < sizeof cell.text; text++) {
        if (!isspace((unsigned char)*text))
            cell.text[length++] = *text;
        else if (length && text + 1 < end && !isspace((unsigned char)text[1]))
            cell.text[length++] = ' ';
    }
    return cell;
}

struct ranked_line {
    const struct line_total *line;
    const struct cost *cost; // its own, or that inside it
};

static int by_cycles(const void *a, const void *b) {
    const struct ranked_line *x = a, *y = b;
    if (x->cost->cycles != y->cost->cycles)
        return x->cost->cycles < y->cost->cycles ? 1 : -1;
    return (x->line > y->line) - (x->line < y->line);
}

static struct row line_row(const struct profile *profile, struct sources *sources,
                           const struct line_total *line, const struct cost *cost) {
    return (struct row){
        {cell_of("%s:%u", base_name(line->place.file), line->place.line), count_cell(cost->cycles),
         percent_cell(cost->cycles, profile->cost.cycles), count_cell(cost->issued),
         active_pes_cell(profile, cost),
         cost == &line->own ? line_stall_cell(line) : stall_cell(cost->stall, cost->cycles),
         code_cell(sources, line)},
        .place = line->place};
}

static struct table lines_table(const struct profile *profile, struct sources *sources,
                                bool of_macro_calls, size_t limit) {
    const char *calls = profile->has_compiled_code ? "Call" : "Macro call";
    struct table table = {.columns = "prrrrlc",
                          .headings = {of_macro_calls ? calls : "Hottest line", "cycles", "share",
                                       "issued", "PEs on", "stalled on", "source"}};
    struct isa_buffer order = {0};
    EACH_ITEM (const struct line_total, line, &profile->lines) {
        struct ranked_line ranked = {line, of_macro_calls ? &line->inside : &line->own};
        if (ranked.cost->cycles)
            isa_buffer_append(&order, &ranked, sizeof ranked);
    }
    struct ranked_line *lines = (struct ranked_line *)order.data;
    size_t count = order.size / sizeof *lines;
    if (count)
        qsort(lines, count, sizeof *lines, by_cycles);
    for (size_t i = 0; i < count && i < limit; i++) {
        struct row row = line_row(profile, sources, lines[i].line, lines[i].cost);
        table_add_row(&table, &row);
    }
    table.rows.failed |= order.failed;
    isa_buffer_free(&order);
    if (of_macro_calls)
        table.note = cell_of("Each includes the %s that it calls.",
                             profile->has_compiled_code ? "functions" : "macros");
    else if (profile->config.cores > 1)
        table.note = cell_of("Summed over the cores.");
    return table;
}

static struct table cores_table(const struct profile *profile) {
    struct table table = {.columns = "lrrbr",
                          .headings = {"Core", "cycles", "issuing", "", "at barriers"}};
    uint64_t all = profile->all.stats.cycles;
    for (uint32_t i = 0; profile->config.cores > 1 && i < profile->config.cores; i++) {
        const struct usage *core = &profile->all.cores[i];
        table_add_row(&table, &(struct row){{cell_of("%u", i),
                                             count_cell(core->cycles),
                                             percent_cell(core->busy[RESOURCE_ISSUE], all),
                                             {""},
                                             percent_cell(core->stall[ISA_STALL_BARRIER], all)},
                                            .bar = share_of(core->busy[RESOURCE_ISSUE], all)});
    }
    return table;
}

static void add_use(struct table *table, const char *name, double share, struct cell detail) {
    table_add_row(table,
                  &(struct row){{cell_of("%s", name), cell_of("%.1f%%", 100 * share), {""}, detail},
                                .bar = share});
}

static void add_busy(struct table *table, const struct profile *profile, enum resource resource) {
    uint64_t busy = 0, cores = profile->config.cores;
    for (uint32_t core = 0; core < cores; core++)
        busy += profile->all.cores[core].busy[resource];
    const char *name = resource == RESOURCE_MAC ? "MAC" : resource_labels[resource];
    if (busy)
        add_use(table, cell_of("%s busy", name).text,
                share_of(busy, profile->all.stats.cycles * cores), cell_of("the cycles"));
}

static struct table use_table(const struct profile *profile) {
    struct table table = {.columns = "lrbl", .headings = {"Use", "share", "", "of"}};
    const epu_stats *stats = &profile->all.stats;
    const struct cost *cost = &profile->cost;
    uint64_t core_cycles = stats->cycles * profile->config.cores, pes = profile_pes(profile);
    add_use(&table, "PEs active", share_of(cost->active_pes, cost->simd_issued * pes),
            cell_of("the PEs, over %s SIMD instructions", grouped_text(cost->simd_issued).text));
    add_use(&table, "MAC use", share_of(stats->macs, core_cycles * pes * profile->config.m),
            cell_of("the int8 peak, with %s products", grouped_text(stats->macs).text));
    for (enum resource unit = RESOURCE_ISSUE + 1; unit < RESOURCE_KINDS; unit++)
        add_busy(&table, profile, unit);
    return table;
}

static struct table traffic_table(const struct profile *profile) {
    struct table table = {.columns = "lrrrrb",
                          .headings = {"Memory", "read", "written", "energy", "share", ""},
                          .note = {"Energy is relative: moving 32 bits in a register is 1."}};
    const epu_stats *stats = &profile->all.stats;
    const struct {
        const char *name;
        struct traffic bytes;
        uint64_t weight;
    } levels[] = {{"registers", profile->registers, REGISTER_ENERGY},
                  {"LRM", profile->lrm, LRM_ENERGY},
                  {"OCM", {stats->ocm_read, stats->ocm_write}, OCM_ENERGY},
                  {"OCM, by DMA", {stats->ddr_write, stats->ddr_read}, OCM_ENERGY},
                  {"DDR", {stats->ddr_read, stats->ddr_write}, DDR_ENERGY}};
    uint64_t energies[ISA_COUNT(levels)], all = 0;
    for (size_t i = 0; i < ISA_COUNT(levels); i++)
        all += energies[i] =
            (levels[i].bytes.read + levels[i].bytes.written) * levels[i].weight / 4;
    for (size_t i = 0; i < ISA_COUNT(levels); i++)
        table_add_row(
            &table, &(struct row){{cell_of("%s", levels[i].name), bytes_cell(levels[i].bytes.read),
                                   bytes_cell(levels[i].bytes.written), count_cell(energies[i]),
                                   percent_cell(energies[i], all)},
                                  .bar = share_of(energies[i], all),
                                  .activity = ACTIVITY_MOVEMENT});
    return table;
}

static uint64_t buffer_bytes(const struct buffer_total *buffer) {
    return buffer->traffic.read + buffer->traffic.written;
}

// The bar is the buffer's share of its memory's traffic.
static void add_buffers(struct table *table, const struct profile *profile, enum emu_memory memory,
                        size_t limit) {
    static const char *const names[] = {"LRM", "OCM", "DDR"};
    size_t first = table->rows.size / sizeof(struct row);
    uint64_t all = 0;
    EACH_ITEM (const struct buffer_total, buffer, &profile->buffers) {
        all += buffer->memory == memory ? buffer_bytes(buffer) : 0;
    }
    EACH_ITEM (const struct buffer_total, buffer, &profile->buffers) {
        if (buffer->memory == memory)
            table_add_row(table,
                          &(struct row){{cell_of("%s", buffer->name), cell_of("%s", names[memory]),
                                         bytes_cell(buffer->traffic.read),
                                         bytes_cell(buffer->traffic.written),
                                         percent_cell(buffer_bytes(buffer), all)},
                                        .bar = share_of(buffer_bytes(buffer), all),
                                        .activity = ACTIVITY_MOVEMENT});
    }
    if (table_rank_rows(table, first, limit))
        table->note = cell_of("The %zu busiest of each memory.", limit);
}

static struct table buffers_table(const struct profile *profile, size_t limit) {
    struct table table = {.columns = "llrrrb",
                          .headings = {"Buffer", "in", "read", "written", "share", ""}};
    add_buffers(&table, profile, EMU_DDR, limit);
    add_buffers(&table, profile, EMU_OCM, limit);
    add_buffers(&table, profile, EMU_LRM, limit);
    return table;
}

struct table machine_table(const struct profile *profile) {
    struct table table = {.columns = "lr", .headings = {"Machine", profile->target}};
    const char *key;
    for (size_t i = 0; (key = epu_machine_key(i)); i++)
        table_add_row(
            &table,
            &(struct row){.cells = {cell_of("%s", key),
                                    count_cell(epu_machine_get(&profile->device->machine, key))}});
    return table;
}

void tables_make(const struct profile *profile, struct sources *sources, size_t limit,
                 struct table tables[TABLES]) {
    bool has_several_kernels = profile->kernels.size > sizeof(struct part_total);
    tables[TABLE_CYCLES] = cycles_table(profile);
    tables[TABLE_KERNELS] = has_several_kernels
                                ? parts_table(profile, &profile->kernels, "Kernel", "launches")
                                : (struct table){0};
    tables[TABLE_REGIONS] = parts_table(profile, &profile->regions, "Region", "entries");
    tables[TABLE_LIMITS] = limits_table(profile);
    tables[TABLE_ADVICE] = advice_table(profile, limit / 3);
    tables[TABLE_ROOFLINES] = rooflines_table(profile);
    tables[TABLE_LINES] = lines_table(profile, sources, false, limit);
    tables[TABLE_MACROS] = lines_table(profile, sources, true, limit / 2);
    tables[TABLE_CORES] = cores_table(profile);
    tables[TABLE_USE] = use_table(profile);
    tables[TABLE_TRAFFIC] = traffic_table(profile);
    tables[TABLE_BUFFERS] = buffers_table(profile, limit);
}

void tables_free(struct table tables[TABLES]) {
    for (size_t i = 0; i < TABLES; i++)
        isa_buffer_free(&tables[i].rows);
}
