#include "convert.h"

/* An executable that copies an object expects Open MPI's size. */
#define OBJECT(type, standard, own, fortran, size) EXPORTED _Alignas(16) char own[size];
ABI_HANDLES(OBJECT)
ABI_OTHER_HANDLES(OBJECT)

#define BY_STANDARD(type, standard, own, fortran, size) [standard] = own,
const void *const navette_ompi_objects[NAVETTE_PREDEFINED] = {ABI_HANDLES(BY_STANDARD)};

uint16_t navette_ompi_guesses[GUESSES];

word navette_find_handle(const void *handle) {
#define PAIR(type, standard, own, fortran, size) {own, standard},
    static const struct { const void *own; uint16_t standard; } known[] = {ABI_HANDLES(PAIR) ABI_OTHER_HANDLES(PAIR)};
    if (!handle) return 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (known[i].own != handle) continue;
        __atomic_store_n(guess_for(handle), known[i].standard, __ATOMIC_RELAXED);
        return known[i].standard;
    }
    return (word)((uintptr_t)handle | STRAY_BIT);
}
