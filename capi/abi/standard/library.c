#include "convert.h"

const char navette_to_lib[] = "";
