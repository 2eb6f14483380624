# What a C++ compiler's code expects, where the toolchain has no C++ library. Each routine is weak,
# so a program may bring its own, and the linker drops those that nothing uses.

        .macro  forward name, target
        .section .text.\name, "ax"
        .weak   \name
        .type   \name, @function
\name:  tail    \target
        .endm

# `new`, `new[]`, `delete` and `delete[]`. The letter stands for size_t in their mangled names.
        .macro  allocators size
        forward _Znw\size, malloc
        forward _Zna\size, malloc
        forward _ZdlPv\size, free
        forward _ZdaPv\size, free
        .endm

        .if XLEN == 64
        allocators m
        .else
        allocators j
        .endif
        forward _ZdlPv, free
        forward _ZdaPv, free
        forward __cxa_pure_virtual, abort
        forward __cxa_deleted_virtual, abort

# Its address stands for the program, when a static object's destructor is registered.
        .section .rodata.__dso_handle, "a"
        .weak   __dso_handle
__dso_handle:
        .byte   0
