#include "tools/base/random.h"
#include "tests/support/support.h"

uint32_t random_word(struct random *random) {
    return (uint32_t)(epu_random(&random->state) >> 32);
}

int64_t random_between(struct random *random, int64_t least, int64_t greatest) {
    return splitmix_between(&random->state, least, greatest);
}

double random_unit(struct random *random) {
    return splitmix_unit(&random->state);
}

void random_fill(struct random *random, void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_word(random);
}
