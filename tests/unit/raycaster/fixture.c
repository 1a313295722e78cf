// Loads the art once for each test.
#include "tests/unit/raycaster/fixture.h"

const struct scene_art *freedoom_art(void) {
    static struct scene_art *art;
    if (!art) {
        epu_error error;
        struct wad *wad = wad_open(NULL, 0, NULL, NULL, &error);
        cr_assert(wad, "%s", error.message);
        art = scene_art_load(wad, &error);
        wad_close(wad);
        cr_assert(art, "%s", error.message);
    }
    return art;
}
