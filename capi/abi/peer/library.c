#include "convert.h"

const char navette_to_lib[] = "../../";

#define UNSUPPORTED(name) \
    ENTRY(name, int, (void)) { return out_error(cross(NAVETTE_CALL_UNSUPPORTED, (word[4]){(word) #name})); }
ABI_UNSUPPORTED(UNSUPPORTED)
