// NonMaxSuppression for compiled graphs. The PEs find the best box that is left, and then compare
// it with those already kept, one each. So only boxes that are reached cost an intersection.
#ifndef EPU_GRAPH_SUPPRESSION_H
#define EPU_GRAPH_SUPPRESSION_H

#include <epu/graph.h>

struct choice {
    int batch, kind, box;
};

struct suppression {
    int batches, classes, count, most;
    bool has_centres, has_least_score;
    struct epu_place boxes, scores, thresholds;
    char *boxes_buffer, *scores_buffer, *thresholds_buffer;
    int *ranks; // each box's score in float_order, until it is passed over
    struct choice *kept;
    struct epu_place result; // in DDR
    int rows;
    bool is_padded;
};

enum { PASSED_OVER = INT32_MIN };

struct extent_of_box {
    float low, high;
};

EPU_INLINE const float *brought_in(struct epu_place x, int first, int count, char *buffer) {
    if (x.buffer == EPU_PLACE_OCM)
        return (const float *)x.at + first;
    dma_in_at(buffer, x.buffer, x.at + 4 * first, 4 * count);
    dma_wait();
    return (const float *)buffer;
}

EPU_INLINE struct extent_of_box extent_along(const float *box, int axis, bool has_centres) {
    float a = box[axis], b = box[axis + 2];
    if (has_centres)
        return (struct extent_of_box){a - b * 0.5f, a + b * 0.5f};
    return (struct extent_of_box){float_min(a, b), float_max(a, b)};
}

EPU_INLINE bool overlap(const float *first, const float *second, bool has_centres, float most) {
    float shared = 1, first_area = 1, second_area = 1;
    for (int axis = 0; axis < 2; axis++) {
        struct extent_of_box a = extent_along(first, axis, has_centres);
        struct extent_of_box b = extent_along(second, axis, has_centres);
        shared *= relu(float_min(a.high, b.high) - float_max(a.low, b.low));
        first_area *= a.high - a.low;
        second_area *= b.high - b.low;
    }
    return (shared > 0) & (shared / (first_area + second_area - shared) > most);
}

// The first of the best, or -1.
EPU_INLINE int take_best(int *ranks, int count) {
    int best = PASSED_OVER, place = 0;
    pe_for (box, count) {
        place = ranks[box] > best ? box : place;
        best = GREATER(best, ranks[box]);
    }
    int top = pe_max(best), box = pe_min(best == top ? place : count);
    ranks[box] = PASSED_OVER;
    pe_sync();
    return top == PASSED_OVER ? -1 : box;
}

// Fills `kept`, and returns their number.
EPU_INLINE int suppress_class(const struct suppression *job, struct choice choice,
                              const float *boxes, const float *scores, const float *thresholds) {
    int kept = 0;
    pe_for (box, job->count)
        job->ranks[box] = !job->has_least_score || scores[box] > thresholds[1]
                              ? float_order(float_bits(scores[box]))
                              : PASSED_OVER;
    pe_sync();
    while (kept < job->most && (choice.box = take_best(job->ranks, job->count)) >= 0) {
        bool is_covered = false;
        pe_for (other, kept)
            is_covered |= overlap(boxes + 4 * choice.box, boxes + 4 * job->kept[other].box,
                                  job->has_centres, thresholds[0]);
        if (!pe_any(is_covered))
            job->kept[kept++] = choice;
        pe_sync();
    }
    return kept;
}

EPU_INLINE void suppress_boxes(const struct suppression *job) {
    const float *thresholds = brought_in(job->thresholds, 0, 2, job->thresholds_buffer);
    int rows = 0, row_bytes = sizeof *job->kept;
    for (int batch = 0; batch < job->batches; batch++) {
        const float *boxes =
            brought_in(job->boxes, batch * 4 * job->count, 4 * job->count, job->boxes_buffer);
        for (int kind = 0; kind < job->classes; kind++) {
            const float *scores =
                brought_in(job->scores, (batch * job->classes + kind) * job->count, job->count,
                           job->scores_buffer);
            int kept =
                suppress_class(job, (struct choice){batch, kind, 0}, boxes, scores, thresholds);
            epu_assert(rows + kept <= job->rows,
                       "NonMaxSuppression keeps more boxes than the model declares");
            dma_out_at(job->result.buffer, job->result.at + rows * row_bytes, job->kept,
                       kept * row_bytes);
            dma_wait();
            rows += kept;
        }
    }
    epu_assert(job->is_padded | (rows == job->rows),
               "NonMaxSuppression keeps fewer boxes than the model declares");
    job->kept[0] = (struct choice){-1, -1, -1};
    dma_out_2d_at(job->result.buffer, job->result.at + rows * row_bytes, job->kept, row_bytes,
                  job->rows - rows, row_bytes, 0);
    dma_wait();
}

#endif
