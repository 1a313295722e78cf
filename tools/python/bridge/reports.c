// A session's statistics and profile, as text.
#include "emu/inspect.h"
#include "isa/support/locale.h"
#include "tools/host/stats.h"
#include "tools/profile/profile.h"
#include "tools/python/bridge/session.h"

#include <stdlib.h>

static char *finished(struct isa_buffer *text) {
    if (text->failed)
        isa_buffer_free(text);
    return text->data;
}

char *epu_session_stats(const epu_session *session, const epu_kernel *kernel) {
    ISA_USE_C_LOCALE;
    json_t *stats = stats_json(kernel, session->host->options.target);
    struct isa_buffer text = {0};
    json_append(&text, stats, JSON_COMPACT);
    json_decref(stats);
    return finished(&text);
}

uint64_t epu_session_roofline_cycles(const epu_session *session) {
    const epu_device *device = session->host->device;
    return roofline_cycles(epu_device_config(device), epu_last_stats(device));
}

bool epu_has_random_weights(const epu_kernel *kernel) {
    return kernel->declared->has_random_weights;
}

bool epu_session_start_profile(epu_session *session) {
    epu_host *host = session->host;
    host->has_warned_of_regions = false;
    host->profile = profile_new(host->device, host->options.target);
    return host->profile != NULL;
}

uint64_t epu_session_profiled_launches(const epu_session *session) {
    return profile_launches(session->host->profile);
}

static char *printed(const struct profile *profile) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    profile_print(profile, stream);
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

char *epu_session_profile(const epu_session *session, enum epu_profile_form form) {
    ISA_USE_C_LOCALE;
    struct profile *profile = session->host->profile;
    if (!profile_finish(profile))
        return NULL;
    if (form == EPU_PROFILE_TEXT)
        return printed(profile);
    struct isa_buffer text = {0};
    if (form == EPU_PROFILE_REPORT)
        profile_append_report(profile, &text);
    else if (form == EPU_PROFILE_TRACE)
        profile_append_trace(profile, &text);
    else
        profile_append_json(profile, &text);
    return finished(&text);
}

void epu_session_end_profile(epu_session *session) {
    profile_free(session->host->profile);
    session->host->profile = NULL;
}
