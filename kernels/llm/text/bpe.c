// A word starts as a linked list of characters. Neighbours that have a merge wait in a heap, and
// the one of the lowest rank, leftmost first, is joined until none is left. SentencePiece models
// take a whole text as one word, so this must not be quadratic.
#include "kernels/llm/text/bpe.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

struct llm_merge {
    int32_t left, right, result;
    uint32_t rank;
};

struct symbol {
    int32_t id, previous, next;
};

struct word {
    struct symbol *symbols;
    int32_t length;
    uint64_t *heap; // a merge's rank above its left symbol's index
    size_t waiting;
    bool owes_unknown; // an unknown token goes in before the next character that has its own
};

bool llm_tokens_add(struct llm_tokens *tokens, int32_t id, epu_error *error) {
    if (tokens->count == tokens->capacity) {
        size_t capacity = 2 * tokens->capacity + 64;
        int32_t *ids = realloc(tokens->ids, capacity * sizeof *ids);
        if (!ids)
            return epu_fail(error, "out of memory");
        tokens->ids = ids;
        tokens->capacity = capacity;
    }
    tokens->ids[tokens->count++] = id;
    return true;
}

static int32_t find_token(const struct llm_bpe *bpe, const char *text, size_t length) {
    char *key = memchr(text, '\0', length) ? NULL : strndup(text, length);
    json_t *id = json_object_get(bpe->vocabulary, key);
    free(key);
    return id ? (int32_t)json_integer_value(id) : NONE;
}

static int compare_pairs(const void *first, const void *second) {
    const struct llm_merge *a = first, *b = second;
    return a->left != b->left ? a->left - b->left : a->right - b->right;
}

static int compare_ranks(const void *first, const void *second) {
    const struct llm_merge *a = first, *b = second;
    int order = compare_pairs(a, b);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

// A pair that is listed twice has the later rank.
static void sort_merges(struct llm_bpe *bpe) {
    qsort(bpe->merges, bpe->merge_count, sizeof *bpe->merges, compare_ranks);
    size_t kept = 0;
    for (size_t i = 0; i < bpe->merge_count; i++)
        if (i + 1 == bpe->merge_count || compare_pairs(&bpe->merges[i], &bpe->merges[i + 1]))
            bpe->merges[kept++] = bpe->merges[i];
    bpe->merge_count = kept;
}

// A merge is written "left right" or ["left", "right"].
static bool read_merge(const struct llm_bpe *bpe, json_t *entry, struct llm_merge *merge) {
    const char *left = json_string_value(entry), *right = left ? strchr(left, ' ') : NULL;
    size_t left_length;
    if (right)
        left_length = (size_t)(right++ - left);
    else if (json_unpack(entry, "[s%s!]", &left, &left_length, &right) != 0)
        return false;
    char *joined;
    int length = asprintf(&joined, "%.*s%s", (int)left_length, left, right);
    if (length < 0)
        return false;
    merge->left = find_token(bpe, left, left_length);
    merge->right = find_token(bpe, right, strlen(right));
    merge->result = find_token(bpe, joined, (size_t)length);
    free(joined);
    return merge->left != NONE && merge->right != NONE && merge->result != NONE;
}

static bool check_model(json_t *model, const char *path, epu_error *error) {
    const char *type = llm_json_text(model, "type"), *token;
    if (*type && strcmp(type, "BPE") != 0)
        return epu_fail(error, "%s: the model is %s; only BPE is supported", path, type);
    static const char *const must_be_empty[] = {"continuing_subword_prefix", "end_of_word_suffix",
                                                "dropout"};
    for (size_t i = 0; i < LLM_COUNT(must_be_empty); i++) {
        json_t *value = json_object_get(model, must_be_empty[i]);
        if (json_string_length(value) || json_number_value(value) != 0)
            return epu_fail(error, "%s: \"%s\" is not supported", path, must_be_empty[i]);
    }
    json_t *vocabulary = json_object_get(model, "vocab"), *id;
    if (!json_object_size(vocabulary) || !json_is_array(json_object_get(model, "merges")))
        return epu_fail(error, "%s: the model needs a \"vocab\" and \"merges\"", path);
    json_object_foreach (vocabulary, token, id) {
        if (!json_is_integer(id) || (uint64_t)json_integer_value(id) > LLM_MAX_TOKEN_ID)
            return epu_fail(error, "%s: the id of \"%s\" must be from 0 to %d", path, token,
                            LLM_MAX_TOKEN_ID);
    }
    return true;
}

bool llm_bpe_read(struct llm_bpe *bpe, json_t *model, const char *path, epu_error *error) {
    if (!check_model(model, path, error))
        return false;
    json_t *merges = json_object_get(model, "merges");
    *bpe = (struct llm_bpe){
        .vocabulary = json_object_get(model, "vocab"),
        .merges = llm_allocate(json_array_size(merges), sizeof *bpe->merges, error),
        .merge_count = json_array_size(merges),
        .byte_fallback = json_is_true(json_object_get(model, "byte_fallback")),
        .fuse_unknown = json_is_true(json_object_get(model, "fuse_unk")),
        .ignore_merges = json_is_true(json_object_get(model, "ignore_merges")),
    };
    if (!bpe->merges)
        return false;
    const char *unknown = llm_json_text(model, "unk_token");
    bpe->unknown = *unknown ? find_token(bpe, unknown, strlen(unknown)) : NONE;
    bpe->unknown_text = unknown;
    for (uint32_t rank = 0; rank < bpe->merge_count; rank++) {
        bpe->merges[rank].rank = rank;
        if (!read_merge(bpe, json_array_get(merges, rank), &bpe->merges[rank]))
            return epu_fail(error, "%s: merge %u is not two tokens that join into a third", path,
                            rank);
    }
    sort_merges(bpe);
    return true;
}

void llm_bpe_free(struct llm_bpe *bpe) {
    free(bpe->merges);
}

static void add_symbol(struct word *word, int32_t id) {
    int32_t at = word->length++;
    word->symbols[at] = (struct symbol){id, at - 1, NONE};
    if (at)
        word->symbols[at - 1].next = at;
}

static bool add_bytes(const struct llm_bpe *bpe, struct word *word, const char *text,
                      size_t length) {
    int32_t ids[4];
    for (size_t i = 0; i < length; i++) {
        char name[8];
        snprintf(name, sizeof name, "<0x%02X>", (unsigned char)text[i]);
        ids[i] = find_token(bpe, name, strlen(name));
        if (ids[i] == NONE)
            return false;
    }
    for (size_t i = 0; i < length; i++)
        add_symbol(word, ids[i]);
    return true;
}

static void settle_unknown(const struct llm_bpe *bpe, struct word *word) {
    if (word->owes_unknown)
        add_symbol(word, bpe->unknown);
    word->owes_unknown = false;
}

static bool add_character(const struct llm_bpe *bpe, struct word *word, const char *text,
                          size_t length, epu_error *error) {
    int32_t id = find_token(bpe, text, length);
    if (id != NONE) {
        settle_unknown(bpe, word);
        add_symbol(word, id);
    } else if (!(bpe->byte_fallback && add_bytes(bpe, word, text, length)) && *bpe->unknown_text) {
        if (bpe->unknown == NONE)
            return epu_fail(error, "`%.*s` has no token, and nor has the \"unk_token\" %s",
                            (int)length, text, bpe->unknown_text);
        if (!bpe->fuse_unknown)
            settle_unknown(bpe, word);
        word->owes_unknown = true;
    }
    return true;
}

static const struct llm_merge *merge_at(const struct llm_bpe *bpe, const struct word *word,
                                        int32_t at) {
    if (at == NONE || word->symbols[at].next == NONE)
        return NULL;
    const struct symbol *left = &word->symbols[at];
    struct llm_merge pair = {.left = left->id, .right = word->symbols[left->next].id};
    return bsearch(&pair, bpe->merges, bpe->merge_count, sizeof pair, compare_pairs);
}

static void offer(const struct llm_bpe *bpe, struct word *word, int32_t at) {
    const struct llm_merge *merge = merge_at(bpe, word, at);
    if (!merge)
        return;
    uint64_t key = (uint64_t)merge->rank << 32 | (uint32_t)at;
    size_t hole = word->waiting++;
    for (; hole && word->heap[(hole - 1) / 2] > key; hole = (hole - 1) / 2)
        word->heap[hole] = word->heap[(hole - 1) / 2];
    word->heap[hole] = key;
}

static uint64_t take_least(struct word *word) {
    uint64_t *heap = word->heap, least = heap[0], last = heap[--word->waiting];
    size_t hole = 0;
    for (size_t child = 1; child < word->waiting; child = 2 * hole + 1) {
        child += child + 1 < word->waiting && heap[child + 1] < heap[child];
        if (heap[child] >= last)
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = last;
    return least;
}

static void merge_all(const struct llm_bpe *bpe, struct word *word) {
    for (int32_t at = 0; at < word->length; at++)
        offer(bpe, word, at);
    while (word->waiting) {
        uint64_t key = take_least(word);
        int32_t at = (int32_t)(uint32_t)key;
        const struct llm_merge *merge = merge_at(bpe, word, at);
        if (!merge || merge->rank != key >> 32)
            continue; // one of the two has been merged since
        struct symbol *left = &word->symbols[at], *right = &word->symbols[left->next];
        left->id = merge->result;
        left->next = right->next;
        if (right->next != NONE)
            word->symbols[right->next].previous = at;
        right->next = NONE;
        offer(bpe, word, left->previous);
        offer(bpe, word, at);
    }
}

bool llm_bpe_encode(const struct llm_bpe *bpe, const char *text, size_t length,
                    struct llm_tokens *tokens, epu_error *error) {
    int32_t whole = bpe->ignore_merges ? find_token(bpe, text, length) : NONE;
    if (whole != NONE)
        return llm_tokens_add(tokens, whole, error);
    struct word word = {
        .symbols = llm_allocate(length, sizeof *word.symbols, error),
        .heap = llm_allocate(2 * length, sizeof *word.heap, error),
    };
    bool ok = word.symbols && word.heap;
    for (size_t start = 0, end = 1; ok && end <= length; end++)
        if (end == length || (text[end] & 0xc0) != 0x80) {
            ok = add_character(bpe, &word, text + start, end - start, error);
            start = end;
        }
    if (ok) {
        settle_unknown(bpe, &word);
        merge_all(bpe, &word);
    }
    for (int32_t at = word.length ? 0 : NONE; ok && at != NONE; at = word.symbols[at].next)
        ok = llm_tokens_add(tokens, word.symbols[at].id, error);
    free(word.symbols);
    free(word.heap);
    return ok;
}
