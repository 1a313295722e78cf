#include "isa/support/spelling.h"

#include <stdbool.h>
#include <string.h>

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

unsigned isa_edit_distance(const char *a, unsigned a_length, const char *b, unsigned b_length) {
    unsigned rows[3][ISA_LONGEST_COMPARED + 1];
    for (unsigned k = 0; k <= b_length; k++)
        rows[0][k] = k;
    for (unsigned i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (unsigned k = 1; k <= b_length; k++) {
            row[k] = least(above[k - 1] + (lower(a[i - 1]) != lower(b[k - 1])),
                           least(above[k], row[k - 1]) + 1);
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                row[k] = least(row[k], two_above[k - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

// `lrm` is nearer to `lrm_size` than to `side`, and `divide` nearest to `costs.divide`.
void isa_nearest_consider(struct isa_nearest *nearest, const char *name) {
    const char *word = nearest->word;
    unsigned distance = isa_edit_distance(word, (unsigned)strnlen(word, ISA_LONGEST_COMPARED), name,
                                          (unsigned)strnlen(name, ISA_LONGEST_COMPARED));
    bool shares = strlen(word) > 2 && (strcasestr(name, word) || strcasestr(word, name));
    distance = shares ? distance : distance * ISA_LONGEST_COMPARED;
    if (!nearest->name || distance < nearest->distance)
        *nearest = (struct isa_nearest){word, name, distance};
}
