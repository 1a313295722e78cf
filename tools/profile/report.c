// --report: one HTML page, with nothing to fetch.
#include "tools/base/markup.h"
#include "tools/base/style.h"
#include "tools/profile/charts.h"

#include <epu_host.h>

#include <math.h>
#include <stdlib.h>

// Of source that did not run, only this many lines beside some that did are shown.
enum { ROW_LIMIT = 20, CONTEXT_LINES = 12 };

EPU_EMBED(report_style, "tools/profile/report.css");

struct page {
    const struct profile *profile;
    struct isa_buffer *html;
    struct sources sources;
    struct table tables[TABLES];
    uint64_t hottest; // the cycles of the hottest line
};

static void add_element(struct isa_buffer *html, const char *tag, const char *style,
                        const char *text) {
    isa_buffer_printf(html, *style ? "<%s class='%s'>" : "<%s%s>", tag, style);
    markup_append(html, text);
    isa_buffer_printf(html, "</%s>", tag);
}

// A line's anchor is its index among the profile's lines.
static size_t anchor_of(const struct page *page, struct line_number place) {
    size_t index = 0;
    EACH_ITEM (const struct line_total, line, &page->profile->lines) {
        if (line->place.file == place.file && line->place.line == place.line)
            break;
        index++;
    }
    return index;
}

static void add_cell(const struct page *page, const struct row *row, size_t column, char kind) {
    const char *text = row->cells[column].text;
    if (kind == 'b') {
        isa_buffer_printf(page->html, "<td class='b'><i class='a%d' style='width:%.1f%%'></i></td>",
                          row->activity, 100 * fmin(row->bar, 1));
    } else if (kind == 'p') {
        isa_buffer_printf(page->html, "<td><a href='#line%zu'>", anchor_of(page, row->place));
        markup_append(page->html, text);
        isa_buffer_printf(page->html, "</a></td>");
    } else {
        add_element(page->html, "td", (char[]){kind, '\0'}, text);
    }
}

static void add_any_table(const struct page *page, const struct table *table) {
    struct isa_buffer *html = page->html;
    html->failed |= table->rows.failed;
    if (!table->rows.size)
        return;
    isa_buffer_printf(html, "<div class='table'><table><tr>");
    for (size_t column = 0; table->columns[column]; column++)
        add_element(html, "th", table->columns[column] == 'r' ? "r" : "", table->headings[column]);
    isa_buffer_printf(html, "</tr>\n");
    EACH_ITEM (const struct row, row, &table->rows) {
        isa_buffer_printf(html, "<tr>");
        for (size_t column = 0; table->columns[column]; column++)
            add_cell(page, row, column, table->columns[column]);
        isa_buffer_printf(html, "</tr>\n");
    }
    isa_buffer_printf(html, "</table>");
    if (*table->note.text)
        add_element(html, "p", "note", table->note.text);
    isa_buffer_printf(html, "</div>\n");
}

static void add_table(const struct page *page, enum table_name name) {
    add_any_table(page, &page->tables[name]);
}

static void add_machine(const struct page *page) {
    char text[EPU_MACHINE_TEXT_BYTES];
    struct table table = machine_table(page->profile);
    isa_buffer_printf(page->html, "<details class='machine'>");
    add_element(page->html, "summary", "",
                epu_machine_text(&page->profile->device->machine, text, sizeof text));
    add_any_table(page, &table);
    isa_buffer_printf(page->html, "</details>");
    isa_buffer_free(&table.rows);
}

static void add_line_costs(const struct page *page, const struct line_total *line) {
    const struct profile *profile = page->profile;
    uint64_t cycles = line->own.cycles + line->inside.cycles;
    const char *style = line->own.cycles >= line->inside.cycles ? "r" : "r call";
    isa_buffer_printf(page->html, "<tr id='line%zu' style='--heat:%.2f'>",
                      (size_t)(line - (const struct line_total *)profile->lines.data),
                      share_of(line->own.cycles, page->hottest));
    add_element(page->html, "td", style, grouped_text(cycles).text);
    add_element(page->html, "td", style, percent_cell(cycles, profile->cost.cycles).text);
    add_element(page->html, "td", "r", line->own.issued ? grouped_text(line->own.issued).text : "");
    add_element(page->html, "td", "r", active_pes_cell(profile, &line->own).text);
    add_element(page->html, "td", "l", line_stall_cell(line).text);
}

// `line` is NULL for one that took no cycles.
static void add_source_line(struct page *page, struct line_number place,
                            const struct line_total *line) {
    const char *text = sources_line(&page->sources, place.file, place.line);
    if (!text && !line)
        return;
    if (line)
        add_line_costs(page, line);
    else
        isa_buffer_printf(page->html, "<tr class='cold'><td colspan='5'></td>");
    isa_buffer_printf(page->html, "<td class='r number'>%u</td>", place.line);
    add_element(page->html, "td", "c", text ? text : line->instruction ? line->instruction : "");
    isa_buffer_printf(page->html, "</tr>\n");
}

// The lines after `from` and before `to`, none of which ran.
static void add_cold_lines(struct page *page, const char *file, uint64_t from, uint64_t to) {
    for (uint64_t number = from + 1; number < to; number++) {
        if (number > from + CONTEXT_LINES && number + CONTEXT_LINES + 1 < to) {
            isa_buffer_printf(page->html,
                              "<tr class='cold'><td colspan='6'></td><td>...</td></tr>");
            number = to - CONTEXT_LINES;
        }
        add_source_line(page, (struct line_number){file, (uint32_t)number}, NULL);
    }
}

// One file's run of the profile's lines.
struct source_total {
    const struct line_total *first, *end;
    uint64_t cycles;
};

static void add_source_file(struct page *page, const struct source_total *source) {
    const char *file = source->first->place.file;
    uint64_t previous = 0, line_count = sources_line_count(&page->sources, file);
    isa_buffer_printf(page->html, "<details open><summary>");
    markup_append(page->html, file);
    isa_buffer_printf(page->html,
                      ": %s of the cycles%s</summary><div class='table'><table class='source'><tr>"
                      "<th class='r'>cycles</th><th class='r'>share</th><th class='r'>issued</th>"
                      "<th class='r'>PEs on</th><th>stalled on</th><th></th><th></th></tr>\n",
                      percent_cell(source->cycles, page->profile->cost.cycles).text,
                      line_count ? "" : " (the file was not found, so this is disassembly)");
    for (const struct line_total *line = source->first; line < source->end; line++) {
        if (line_count)
            add_cold_lines(page, file, previous, line->place.line);
        add_source_line(page, line->place, line);
        previous = line->place.line;
    }
    add_cold_lines(page, file, previous, line_count + 1);
    isa_buffer_printf(page->html, "</table></div></details>\n");
}

static int hottest_first(const void *a, const void *b) {
    const struct source_total *x = a, *y = b;
    if (x->cycles != y->cycles)
        return x->cycles < y->cycles ? 1 : -1;
    return (x->first > y->first) - (x->first < y->first);
}

static void add_sources(struct page *page) {
    struct isa_buffer files = {0};
    struct source_total *current = NULL;
    EACH_ITEM (const struct line_total, line, &page->profile->lines) {
        if (!current || current->first->place.file != line->place.file) {
            if (!(current = isa_buffer_extend(&files, sizeof *current)))
                break;
            current->first = line;
        }
        current->end = line + 1;
        current->cycles += line->own.cycles;
        page->hottest = line->own.cycles > page->hottest ? line->own.cycles : page->hottest;
    }
    if (files.size)
        qsort(files.data, files.size / sizeof *current, sizeof *current, hottest_first);
    add_element(
        page->html, "p", "note",
        "A stall is charged to the line that waits. A line's cycles include those of "
        "the macros and C functions that it calls, and are in italics where most are theirs.");
    EACH_ITEM (const struct source_total, source, &files) {
        add_source_file(page, source);
    }
    page->html->failed |= files.failed;
    isa_buffer_free(&files);
}

static void add_head(const struct page *page) {
    struct isa_buffer *html = page->html;
    struct cell title = cell_of("Profile of %s", profile_title(page->profile).text);
    isa_buffer_printf(html, "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
                            "<meta name='viewport' content='width=device-width'>");
    add_element(html, "title", "", title.text);
    isa_buffer_printf(html, "<style>\n%.*s</style></head><body>\n",
                      (int)((uintptr_t)report_style_end - (uintptr_t)report_style), report_style);
    add_element(html, "h1", "", title.text);
    add_element(html, "p", "headline", profile_headline(page->profile).text);
    add_machine(page);
}

static void add_body(struct page *page) {
    struct isa_buffer *html = page->html;
    isa_buffer_printf(html, "\n<h2>Timeline</h2>");
    chart_timeline(page->profile, html);
    isa_buffer_printf(html, "<h2>Limits</h2>");
    add_table(page, TABLE_ADVICE);
    add_table(page, TABLE_LIMITS);
    isa_buffer_printf(html, "<h2>Cycles</h2><div class='pair'><div>");
    add_table(page, TABLE_CYCLES);
    add_table(page, TABLE_USE);
    add_table(page, TABLE_CORES);
    isa_buffer_printf(html, "</div><div>");
    add_table(page, TABLE_KERNELS);
    add_table(page, TABLE_REGIONS);
    add_table(page, TABLE_ROOFLINES);
    isa_buffer_printf(html, "</div></div><h2>Hottest lines</h2>");
    add_table(page, TABLE_LINES);
    add_table(page, TABLE_MACROS);
    isa_buffer_printf(html, "<div class='pair'><div><h2>Roofline</h2>");
    chart_roofline(page->profile, html);
    isa_buffer_printf(html, "</div><div><h2>PE activity</h2>");
    chart_pe_map(page->profile, html);
    isa_buffer_printf(html, "</div></div><h2>Traffic</h2><div class='pair'>");
    add_table(page, TABLE_TRAFFIC);
    add_table(page, TABLE_BUFFERS);
    isa_buffer_printf(html, "</div><h2>Source</h2>");
    add_sources(page);
    isa_buffer_printf(html, "</body></html>\n");
}

void profile_append_report(const struct profile *profile, struct isa_buffer *html) {
    struct page page = {.profile = profile, .html = html};
    tables_make(profile, &page.sources, ROW_LIMIT, page.tables);
    add_head(&page);
    add_body(&page);
    tables_free(page.tables);
    sources_free(&page.sources);
}
