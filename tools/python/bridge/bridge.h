// What the Python package needs beyond epu.h and epu_host.h. A session is a host whose diagnostics
// are kept as text, so Python says what the command line would, and nothing is printed.
#ifndef TOOLS_PYTHON_BRIDGE_BRIDGE_H
#define TOOLS_PYTHON_BRIDGE_BRIDGE_H

#include <epu_host.h>

#pragma GCC visibility push(default)

typedef struct epu_session epu_session;
typedef struct epu_binary epu_binary;

// `argv` holds the common options of `epu run`, and must outlast the session.
epu_session *epu_session_open(int argc, char **argv, epu_error *error);
void epu_session_close(epu_session *session);
epu_device *epu_session_device(const epu_session *session);

// Adds the place and source line of a launch that stopped to the messages.
void epu_session_report(epu_session *session, const epu_error *error);
// The messages since the last call, or NULL if there are none. They last until the next is made.
const char *epu_session_take_messages(epu_session *session);

// As in graph_request.
typedef bool epu_input_source(void *context, const epu_argument *argument, epu_layout *layout,
                              const void **data, epu_error *error);
typedef void epu_build_watcher(void *context, const char *step, size_t done, size_t total);

// `options` are those of `epu run` for a program or for a model, and end in NULL.
epu_binary *epu_session_build(epu_session *session, const char *path, char **options,
                              epu_input_source *inputs, epu_build_watcher *watcher,
                              epu_error *error);
const void *epu_binary_bytes(const epu_binary *binary, size_t *size);
// Leaves the binary empty: the program takes its bytes, so a model's weights are held once.
epu_program *epu_session_load(epu_session *session, epu_binary *binary, const char *name,
                              epu_error *error);
void epu_binary_free(epu_binary *binary);

// Clears the OCM in which compiled code keeps the kernel's indexed tensors, so that what it leaves
// unwritten is 0, as on a new device, and not the last launch's.
void epu_forget_tensors(epu_kernel *kernel);

// epu_host_launch, which Ctrl-C stops on whatever thread it runs.
bool epu_session_launch(epu_session *session, epu_kernel *kernel, epu_error *error);

// The JSON of --stats for the kernel's last launch, which must be the device's last too.
char *epu_session_stats(const epu_session *session, const epu_kernel *kernel);
// The cycles that the roofline allows the last launch.
uint64_t epu_session_roofline_cycles(const epu_session *session);
bool epu_has_random_weights(const epu_kernel *kernel);

enum epu_profile_form { EPU_PROFILE_TEXT, EPU_PROFILE_REPORT, EPU_PROFILE_TRACE, EPU_PROFILE_DATA };

bool epu_session_start_profile(epu_session *session);
uint64_t epu_session_profiled_launches(const epu_session *session);
char *epu_session_profile(const epu_session *session, enum epu_profile_form form);
void epu_session_end_profile(epu_session *session);

// For what these and epu_host.h's functions return. A NULL text means that memory ran out.
void epu_session_free_result(void *result);

#pragma GCC visibility pop
#endif
