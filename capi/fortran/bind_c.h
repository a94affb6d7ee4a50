/* gfortran passes a copy of a section such as a(:)%x, even to an asynchronous argument, unless the interface is
 * bind(C). The standard's specific procedures are not, and a profiling tool may replace them. So the calls that keep
 * their buffers enter here, and go on to the specific procedure: to a tool's with the descriptors that it expects. */
#include "sections.h"

#define GNU(array) fortran_to_gnu(array, alloca(sizeof(descriptor)))

/* The usual way is a jump, which leaves the program's return address in place. */
#define BIND_C(name, parameters, arguments, converted)                                         \
    EXPORTED void name##_ parameters, p##name##_ parameters;                                   \
    __attribute__((noinline, cold)) static void to_tool_##name parameters { name##_ converted; } \
    EXPORTED void name##_cfi parameters {                                                      \
        if (name##_ == p##name##_) p##name##_ arguments;                                       \
        else to_tool_##name arguments;                                                         \
    }
