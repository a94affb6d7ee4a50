/* Assembly for jumps.awk. A jump leaves the arguments and the program's return address as they are. */
#define NAME(name) .weak name; .type name, %function; name:

#if defined __x86_64__
#define JUMP(target) .cfi_startproc; endbr64; jmp *target@GOTPCREL(%rip); .cfi_endproc
#elif defined __aarch64__
#define JUMP(target) .cfi_startproc; b target; .cfi_endproc
#endif

    .section .note.GNU-stack, "", %progbits
    .text
    .p2align 4
