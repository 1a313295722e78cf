// The flags that make Clang read C and C++ as the device's. The compiler passes them, and editors
// give them to clangd.
#ifndef TOOLS_BASE_DIALECT_H
#define TOOLS_BASE_DIALECT_H

// Not -ffreestanding, under which main is an ordinary function that must return a value.
#define DIALECT_FLAGS                                                                              \
    "--target=riscv32", "-march=rv32im", "-fno-builtin", "-nostdlibinc", "-fsigned-char",          \
        "-Xclang", "-mlong-double-64", "-D__EPU__=1", "-U__riscv", "-D__STDC_NO_ATOMICS__=1",      \
        "-D__STDC_NO_THREADS__=1", "-U__STDC_HOSTED__", "-D__STDC_HOSTED__=0",                     \
        "-Wno-builtin-macro-redefined"

#define DIALECT_C_FLAGS "-std=gnu17", "-xc"

#define DIALECT_CPP_FLAGS                                                                          \
    "-std=gnu++20", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-nostdinc++",      \
        "-Wno-vla-cxx-extension", "-xc++"

#endif
