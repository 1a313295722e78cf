// --profile: the tables in columns, with bars.
#include "tools/base/style.h"
#include "tools/profile/tables.h"

#include <epu_host.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_LIMIT = 10, BAR_WIDTH = 24, CODE_WIDTH = 48, NAME_WIDTH = 48, PROSE_WIDTH = 76 };

static bool terminal_has_utf8(FILE *stream) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < ISA_COUNT(variables) && style_is_terminal(stream); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return strcasestr(value, "UTF-8") || strcasestr(value, "utf8");
    }
    return false;
}

static int bar_length(const struct row *row) {
    return (int)lround(fmin(row->bar, 1) * (double)BAR_WIDTH);
}

static void print_bar(const struct row *row, FILE *stream) {
    const char *block = terminal_has_utf8(stream) ? "\xe2\x96\x88" : "#";
    fputs(style_code(stream, row->activity < ACTIVITY_MAC_STALL ? STYLE_GREEN : STYLE_YELLOW),
          stream);
    for (int i = bar_length(row); i > 0; i--)
        fputs(block, stream);
    fputs(style_code(stream, STYLE_PLAIN), stream);
}

static int cell_width(const struct row *row, size_t column, char kind) {
    int length = kind == 'b' ? bar_length(row) : (int)strlen(row->cells[column].text);
    if (kind == 'l' && column == 0 && length > NAME_WIDTH)
        return NAME_WIDTH;
    return kind == 'c' && length > CODE_WIDTH ? CODE_WIDTH : length;
}

// Breaks lines between words, and starts the later ones in column `indent`.
static void print_prose(const char *text, int indent, FILE *stream) {
    for (int used = 0; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (used && used + 1 + length > PROSE_WIDTH) {
            fprintf(stream, "\n%*s", indent, "");
            used = 0;
        }
        used += fprintf(stream, "%s%.*s", used ? " " : "", length, text);
        text += length;
    }
}

// A layer's name is told from its neighbours' by its start and its end, so the middle gives way.
static void print_text(const char *text, int width, bool keeps_end, FILE *stream) {
    struct cell shown = cell_of("%.*s", width, text);
    int length = (int)strlen(text), start = width / 2 - 1;
    if (keeps_end && length > width)
        shown = cell_of("%.*s..%s", start, text, text + length - (width - start - 2));
    for (const char *c = shown.text; *c; c++)
        fputc((unsigned char)*c < ' ' ? '?' : *c, stream);
}

// Padding waits until something follows it, so that no line ends in spaces.
static void print_row(const struct table *table, const struct row *row, const int *widths,
                      FILE *stream) {
    int padding = 0, start = 0;
    for (size_t column = 0; table->columns[column]; column++) {
        char kind = table->columns[column];
        int width = cell_width(row, column, kind), spare = widths[column] - width;
        padding += 2 + (kind == 'r' ? spare : 0);
        if (width) {
            fprintf(stream, "%*s", padding, "");
            padding = 0;
        }
        if (kind == 'b')
            print_bar(row, stream);
        else if (kind == 'w')
            print_prose(row->cells[column].text, start + 2, stream);
        else
            print_text(row->cells[column].text, width, kind == 'l', stream);
        start += 2 + widths[column];
        padding += kind == 'r' ? 0 : spare;
    }
}

void table_print(const struct table *table, FILE *stream) {
    struct row headings = {0};
    int widths[TABLE_MAX_COLUMNS] = {0};
    for (size_t column = 0; table->columns[column]; column++) {
        headings.cells[column] = cell_of("%s", table->headings[column]);
        widths[column] = cell_width(&headings, column, table->columns[column]);
        EACH_ITEM (const struct row, row, &table->rows) {
            int width = cell_width(row, column, table->columns[column]);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    fprintf(stream, "\n%s", style_code(stream, STYLE_BOLD));
    print_row(table, &headings, widths, stream);
    fprintf(stream, "%s\n", style_code(stream, STYLE_PLAIN));
    EACH_ITEM (const struct row, row, &table->rows) {
        print_row(table, row, widths, stream);
        fputc('\n', stream);
    }
    if (*table->note.text)
        style_print(stream, STYLE_DIM, "  %s\n", table->note.text);
}

void profile_print(const struct profile *profile, FILE *stream) {
    style_print(stream, STYLE_BOLD, "Profile of %s\n", profile_title(profile).text);
    fprintf(stream, "  %s\n", profile_headline(profile).text);
    char machine[EPU_MACHINE_TEXT_BYTES];
    if (!epu_machine_is_preset(&profile->device->machine))
        fprintf(stream, "  %s\n",
                epu_machine_text(&profile->device->machine, machine, sizeof machine));
    struct sources sources = {0};
    struct table tables[TABLES];
    tables_make(profile, &sources, ROW_LIMIT, tables);
    for (size_t i = 0; i < TABLES; i++)
        if (tables[i].rows.size)
            table_print(&tables[i], stream);
    tables_free(tables);
    sources_free(&sources);
}
