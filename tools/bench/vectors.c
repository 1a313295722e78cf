// Prints the widest vectors that the emulator uses on this host.
#include "emu/inspect.h"

#include <stdio.h>

int main(void) {
    static const char *const names[] = {[EMU_PORTABLE_VECTORS] = "portable code",
                                        [EMU_AVX2] = "AVX2",
                                        [EMU_AVX512] = "AVX-512 with VNNI"};
    puts(names[emu_engine_vectors(EPU_ENGINE_FAST)]);
    return 0;
}
