// Non-maximum suppression: keeps the box with the best score, drops those whose intersection over
// union with it exceeds `overlap`, and repeats. Box i lives in PE i % pe_count().
#include <epu/fx.h>
#include <epu/kernel.h>

enum { MOST_EACH = 128, DROPPED = INT32_MIN };

struct box {
    int left, top, right, bottom, area, score;
};

static struct box box_at(const uint16_t *p, fx16_t score) { // x, y, width, height
    return (struct box){p[0], p[1], p[0] + p[2], p[1] + p[3], p[2] * p[3], score};
}

static int shared_length(int start, int end, int start2, int end2) {
    return subu_sat(end < end2 ? end : end2, start > start2 ? start : start2);
}

EPU_KERNEL void suppress(int N, int K, EPU_IN(uint16_t, boxes, [N][4]), EPU_IN(fx16_t, scores, [N]),
                         EPU_OUT(int32_t, kept, [K]), EPU_PARAM(fx16_t, overlap, 0.5)) {
    struct box own[MOST_EACH], winner = {0};
    int slots = divide_up(N, pe_count());
    epu_assert(slots <= MOST_EACH, "there are more than 128 boxes for each PE");
    for (int slot = 0, i = pe_index(); slot < slots; slot++, i += pe_count())
        own[slot] = box_at(boxes[i < N ? i : 0], i < N ? scores[i] : DROPPED);

    for (int k = 0; k < K; k++) {
        int best = DROPPED, best_slot = 0;
        for (int slot = 0; slot < slots; slot++) {
            struct box *box = &own[slot];
            int both = shared_length(box->left, box->right, winner.left, winner.right) *
                       shared_length(box->top, box->bottom, winner.top, winner.bottom);
            if (both > fx_mul(box->area + winner.area - both, overlap))
                box->score = DROPPED;
            if (box->score > best) {
                best = box->score;
                best_slot = slot;
            }
        }
        int top = pe_max(best), i = best_slot * pe_count() + pe_index();
        int first = pe_min(best == top ? i : N);
        kept[k] = top == DROPPED ? -1 : first;
        if (i == first)
            own[best_slot].score = DROPPED;
        winner = box_at(boxes[first], top);
    }
}
