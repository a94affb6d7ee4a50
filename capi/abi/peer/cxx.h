/* A program keeps its peer's C++ library, which mostly calls the C functions. This is for the rest of what it binds. */
#ifndef NAVETTE_CXX_H
#define NAVETTE_CXX_H

#include "convert.h"

/* The first three are MPICH's numbers for the objects that have error handlers. */
enum role { COMM_ERROR, FILE_ERROR, WIN_ERROR, OPERATOR, COPY_ATTRIBUTE, DELETE_ATTRIBUTE };

/* A callback that may turn out to be one of C++. The C++ libraries say so only after they have
 * passed it to a C function, so the core gets the closure, whose fields can still change. */
struct closure {
    adapter *through; /* gets the function, or the closure itself once it is retired */
    uintptr_t function, extra;
    enum role role;
    bool retired;
    const void *thread;
    struct closure *next;
};

#pragma GCC visibility push(hidden)
/* closures.c */
/* Returns what to give the core in place of function. Null stays null. */
uintptr_t navette_enclose(enum role role, adapter *through, uintptr_t function);
/* Changes how one of this thread's last two callbacks is called, unless it was null or has another role. */
void navette_retarget(enum role role, adapter *through, uintptr_t extra);
/* Both at once. */
uintptr_t navette_enclose_with(enum role role, adapter *through, uintptr_t function, uintptr_t extra);

/* handlers.c: error handlers whose handles the C++ library has chosen. They live for ever. */
int navette_add_handler(enum role role, abi_Errhandler own, uintptr_t callback);
MPI_Errhandler navette_in_handler(enum role role, abi_Errhandler own);
/* Takes over the reference that the core has returned. */
abi_Errhandler navette_out_handler(MPI_Errhandler standard);
bool navette_is_permanent(abi_Errhandler own);

/* cxx.c of each ABI */
/* Tells whether this is MPI::ERRORS_THROW_EXCEPTIONS. */
bool navette_throws(abi_Errhandler own);
/* What that handler does. */
adapter navette_throw;
#pragma GCC visibility pop

#endif
