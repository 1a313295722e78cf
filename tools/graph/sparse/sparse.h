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

// `x` times the transpose of `weights`, in FP32. It is NULL unless they are one constant matrix,
// and skipping their zeros saves time.
struct tensor *sparse_product(struct graph *g, struct tensor *x, struct tensor *weights);

// ---- levels.c

// Where a product's weights are not zero.
struct pattern {
    int64_t columns, depth;
    int64_t *counts; // in each column
    int64_t longest, total;
};

struct levels {
    int count; // 0 for the dense product
    int64_t lengths[MOST_LEVELS];
    double cycles;
};

struct levels choose_levels(const struct graph *g, const struct pattern *pattern, int64_t rows);
// How many sums a level gives, unless it is the last, if each covers `span` weights. The first is
// of no terms, so the next level has a zero to fill its pieces with.
int64_t count_pieces(const struct pattern *pattern, int64_t span);
// The narrowest that holds a position among that many.
enum type position_type(int64_t count);

#endif
