// A launch's statistics as the JSON of --stats.
#ifndef TOOLS_HOST_STATS_H
#define TOOLS_HOST_STATS_H

#include "tools/base/json.h"

#include <epu.h>

// For the kernel's last launch. NULL when memory runs out.
json_t *stats_json(const epu_kernel *kernel, const char *target);

#endif
