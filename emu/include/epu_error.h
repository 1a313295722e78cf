// epu_error.h: what a call that fails fills in. epu.h includes it.
#ifndef EPU_ERROR_H
#define EPU_ERROR_H

typedef enum epu_status {
    EPU_OK,
    EPU_BAD_INPUT, // a file, configuration or argument
    EPU_NO_MEMORY,
    EPU_TRAPPED, // epu_last_trap has the details
    EPU_CYCLE_LIMIT,
    EPU_INTERRUPTED,
    // Only from epu_host.h:
    EPU_CHECK_FAILED, // the checker has findings
    EPU_WRONG_USAGE,
    EPU_NOT_ASSEMBLED, // the assembler's errors have been printed
} epu_status;

typedef struct epu_error {
    epu_status status;
    char message[1024];
} epu_error;

#endif
