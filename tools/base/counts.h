// The counts of a launch or a region, as --stats and --profile-json write them.
#ifndef TOOLS_BASE_COUNTS_H
#define TOOLS_BASE_COUNTS_H

#include "tools/base/json.h"

#include <epu.h>

// Adds the counts to the object, which it takes over. NULL when memory runs out.
json_t *json_with_counts(json_t *object, const epu_stats *stats);

#endif
