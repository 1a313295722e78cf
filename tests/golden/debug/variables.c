// Variables of every kind, for tests/unit/debug/compiled.c, which refers to the line numbers.
#include <epu/kernel.h>

enum colour { RED, GREEN = 5, BLUE = -2 };

typedef struct node {
    short key;
    unsigned flag : 3;
    int delta : 5;
    float weight;
    struct node *next;
} node;

int table[2][3] = {{1, 2, 3}, {4, 5, 6}};
static node last = {7, 1, -3, 0.5f, 0}, first = {3, 2, 4, 1.25f, &last};
char title[8] = "tiles";
volatile int seen;

// Nothing moves across a call of this, so a stop in it has a definite place in the caller.
__attribute__((noinline)) static void probe(int mark) {
    seen = mark;
}

__attribute__((noinline)) static int factorial(int n) {
    volatile int kept = 100 + n;
    if (n <= 1) {
        probe(1);
        return 1;
    }
    int rest = factorial(n - 1);
    return n * rest + kept - 100 - n;
}

static int collatz(int n) {
    int steps = 0;
    while (n != 1) {
        if (n % 2) {
            n = 3 * n + 1;
            probe(2);
        } else {
            n /= 2;
        }
        steps++;
    }
    return steps;
}

EPU_KERNEL void variables(int N, EPU_IN(int16_t, in, [N][4]), EPU_OUT(int, out, [64]),
                          EPU_IN(int, far, [3])) {
    int id = pe_index(), local[4];
    long long big = (long long)id << 33 | 5;
    double third = id / 3.0;
    bool odd = id & 1;
    enum colour colour = odd ? GREEN : BLUE;
    node mine = {(short)(id * 2), 7, -1, id * 0.25f, odd ? &first : &last};
    for (int k = 0; k < 4; k++)
        local[(k + id) % 4] = in[k % N][k] + id;
    int *cursor = &local[id % 4];
    int row[id % 3 + 1];
    row[id % 3] = -id;
    probe(3);
    int steps = collatz(id % 7 + 1);
    int product = factorial(id % 4 + 1);
    probe(4);
    {
        int id = steps + product;
        probe(5);
        steps += id;
    }
    out[id] = steps + (int)(big >> 33) + (int)third + colour + mine.key + mine.next->key +
              (int)mine.weight + *cursor + row[id % 3] + table[odd][id % 3] + title[id % 8];
}
