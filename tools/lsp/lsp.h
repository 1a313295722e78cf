// The Language Server Protocol, for assembly. docs/internals/editors.md tells how it works.
#ifndef TOOLS_LSP_LSP_H
#define TOOLS_LSP_LSP_H

#include "isa/support/buffer.h"

// Serves one client. It fails unless the client ends with `shutdown`. `prefix` is as for asm_build.
bool lsp_serve(int input, int output, const char *prefix, epu_error *error);

// Appends a .clangd file that has the kernels at those paths, or with none all C and C++, read as
// the compiler reads them. The list ends in NULL.
void lsp_append_clangd_settings(const char *const *paths, struct isa_buffer *text);

#endif
