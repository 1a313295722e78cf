// Products whose constant weights are mostly zero, as plain stages that read tables of the others.
//
// A PE that summed a whole column would leave the rest waiting for the longest. So each column's
// terms are cut into pieces of one length, and a PE sums a piece. The pieces' sums are the terms of
// the next level, and in the last level every column is one piece.
#ifndef TOOLS_GRAPH_SPARSE_SPARSE_H
#define TOOLS_GRAPH_SPARSE_SPARSE_H

#include "tools/graph/ir/ir.h"

enum { MOST_LEVELS = 4 };

// ---- product.c

// Whether some of the elements that the file holds for `x` suggest that most are zero. It spares a
// dense model the rounding of all its weights, only to count them.
bool looks_sparse(struct graph *g, struct tensor *x);
// The sums of `x` times the transpose of `weights`, both rounded already. It is NULL unless the
// weights are one constant matrix, and skipping their zeros saves time.
struct tensor *sparse_product(struct graph *g, struct tensor *x, struct tensor *weights);

// ---- levels.c

// A product, and where its weights are not zero.
struct pattern {
    int64_t rows, columns, depth;
    enum type row_type, weight_type;
    bool suits_macs;
    int64_t *counts; // in each column
    int64_t longest, total;
};

struct levels {
    int count; // 0 for the dense product
    int64_t lengths[MOST_LEVELS];
    double cycles;
};

struct levels choose_levels(const struct graph *g, const struct pattern *pattern);
// How many sums a level gives, unless it is the last, if each covers `span` weights. The first is
// of no terms, so the next level has a zero to fill its pieces with.
int64_t count_pieces(const struct pattern *pattern, int64_t span);
// The narrowest that holds a position among that many.
enum type position_type(int64_t count);

#endif
