#include "convert.h"

#define BY_STANDARD(type, standard, own, fortran, size) [standard] = (int)own,
const int navette_mpich_handles[NAVETTE_PREDEFINED] = {ABI_HANDLES(BY_STANDARD)};

#define BY_INDEX(type, standard, own, fortran, size) [DATATYPE_INDEX(own)] = standard,
const uint16_t navette_mpich_datatypes[256] = {ABI_Datatype_HANDLES(BY_INDEX)};

word navette_find_handle(int handle) {
#define PAIR(type, standard, own, fortran, size) {(int)own, standard},
    static const struct { int own, standard; } known[] = {ABI_HANDLES(PAIR) ABI_OTHER_HANDLES(PAIR)};
    if (!handle) return 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].own == handle) return known[i].standard;
    return (uint32_t)handle | STRAY_BIT;
}
