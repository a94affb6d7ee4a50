/* The core's handlers are each for one kind of object, so MPI::ERRORS_THROW_EXCEPTIONS stands for three, made at need. */
#include "cxx.h"

static struct handler {
    enum role role;
    abi_Errhandler own;
    MPI_Errhandler standard;
    struct handler *next;
} *handlers;

#define EACH_HANDLER(h) for (const struct handler *h = LOAD(handlers); h; h = h->next)

int navette_add_handler(enum role role, abi_Errhandler own, uintptr_t callback) {
    MPI_Errhandler standard;
    int code = role == COMM_ERROR   ? call_Comm_create_errhandler((MPI_Comm_errhandler_function *)callback, &standard)
               : role == FILE_ERROR ? call_File_create_errhandler((MPI_File_errhandler_function *)callback, &standard)
                                    : call_Win_create_errhandler((MPI_Win_errhandler_function *)callback, &standard);
    if (code != MPI_SUCCESS) return code;
    struct handler *added = malloc(sizeof *added);
    if (!added) navette_refuse("out of memory ", "for an error handler");
    *added = (struct handler){role, own, standard, LOAD(handlers)};
    while (!__atomic_compare_exchange_n(&handlers, &added->next, added, true, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE)) continue;
    return MPI_SUCCESS;
}

MPI_Errhandler navette_in_handler(enum role role, abi_Errhandler own) {
    EACH_HANDLER(h) if (h->own == own && h->role == role) return h->standard;
    if (navette_throws(own) && navette_add_handler(role, own, navette_adapt(navette_throw, (uintptr_t)navette_throw)) == MPI_SUCCESS)
        return navette_in_handler(role, own);
    return in_Errhandler(own);
}

abi_Errhandler navette_out_handler(MPI_Errhandler standard) {
    EACH_HANDLER(h) if (h->standard == standard) return call_Errhandler_free(&standard), h->own;
    return out_Errhandler(standard);
}

bool navette_is_permanent(abi_Errhandler own) {
    EACH_HANDLER(h) if (h->own == own) return true;
    return navette_throws(own);
}
