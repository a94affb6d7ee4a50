#include <stdint.h>

#define HIDDEN __attribute__((visibility("hidden")))

/* Ends the process, naming the limit on address space if there is one. */
HIDDEN _Noreturn void navette_out_of_memory(uintptr_t wanted);
