/* What libmpicxx binds: the calls with a state of MPICH 4.3 and later, and the hooks of earlier ones and of Intel MPI. */
#include "../peer/cxx.h"

#define CLOSURE(address) ((const struct closure *)(address))

bool navette_throws(abi_Errhandler own) { return own == 0x54000002; }

/* The C++ library throws when a call has returned an error and it finds this handler. */
int navette_throw(uintptr_t function, const uintptr_t *w) {
    (void)function, (void)w;
    return MPI_SUCCESS;
}

/* In these, extra is the C++ library's function, which wraps the handle and calls the program's. */

static int apply_through_proxy(uintptr_t closure, const uintptr_t *w) {
    void (*proxy)(uintptr_t, uintptr_t, int, abi_Datatype, uintptr_t) = (__typeof__(proxy))CLOSURE(closure)->extra;
    proxy(w[0], w[1], *(int *)w[2], out_Datatype(*(MPI_Datatype *)w[3]), CLOSURE(closure)->function);
    return MPI_SUCCESS;
}

EXPORTED void MPII_Op_set_cxx(abi_Op op, uintptr_t proxy) {
    (void)op;
    navette_retarget(OPERATOR, apply_through_proxy, proxy);
}

static int handle_through_proxy(uintptr_t closure, const uintptr_t *w) {
    void (*proxy)(int, void *, int *, uintptr_t) = (__typeof__(proxy))CLOSURE(closure)->extra;
    int object = out_handle(*(word *)w[0]), code = out_error(*(int *)w[1]), role = (int)CLOSURE(closure)->role;
    abi_File file = object;
    proxy(role, role == FILE_ERROR ? (void *)&file : &object, &code, CLOSURE(closure)->function);
    *(int *)w[1] = in_error(code);
    return MPI_SUCCESS;
}

EXPORTED void MPII_Errhandler_set_cxx(abi_Errhandler errhandler, uintptr_t proxy) {
    (void)errhandler;
    for (enum role role = COMM_ERROR; role <= WIN_ERROR; role++) navette_retarget(role, handle_through_proxy, proxy);
}

enum { POINTER_VALUE = 0 }; /* as opposed to an integer of Fortran's */

static int copy_through_proxy(uintptr_t closure, const uintptr_t *w) {
    int (*proxy)(uintptr_t, int, int, uintptr_t, int, uintptr_t, uintptr_t, uintptr_t) = (__typeof__(proxy))CLOSURE(closure)->extra;
    return in_error(proxy(CLOSURE(closure)->function, out_handle((word)w[0]), (int)w[1], w[2], POINTER_VALUE, w[3], w[4], w[5]));
}

static int delete_through_proxy(uintptr_t closure, const uintptr_t *w) {
    int (*proxy)(uintptr_t, int, int, int, uintptr_t, uintptr_t) = (__typeof__(proxy))CLOSURE(closure)->extra;
    return in_error(proxy(CLOSURE(closure)->function, out_handle((word)w[0]), (int)w[1], POINTER_VALUE, w[2], w[3]));
}

EXPORTED void MPII_Keyval_set_proxy(int keyval, uintptr_t copy_proxy, uintptr_t delete_proxy) {
    (void)keyval;
    navette_retarget(COPY_ATTRIBUTE, copy_through_proxy, copy_proxy);
    navette_retarget(DELETE_ATTRIBUTE, delete_through_proxy, delete_proxy);
}

/* In these, extra is the caller's state. The core does not say when it has done with that, so it is never destroyed. */

static int apply_with_state(uintptr_t closure, const uintptr_t *w) {
    void (*apply)(uintptr_t, uintptr_t, MPI_Count, abi_Datatype, uintptr_t) = (__typeof__(apply))CLOSURE(closure)->function;
    apply(w[0], w[1], *(MPI_Count *)w[2], out_Datatype(*(MPI_Datatype *)w[3]), CLOSURE(closure)->extra);
    return MPI_SUCCESS;
}

ENTRY(MPIX_Op_create_x, int, (uintptr_t function, uintptr_t destructor, int commute, uintptr_t state, abi_Op *op)) {
    (void)destructor;
    RESULT(MPI_Op, op);
    int code = call_Op_create_c((MPI_User_function_c *)navette_enclose_with(OPERATOR, apply_with_state, function, state), commute, op ? &op_ : NULL);
    STORE_VARIABLE(Op, op);
    return out_error(code);
}

static int handle_with_state(uintptr_t closure, const uintptr_t *w) {
    void (*handle)(word, int, uintptr_t) = (__typeof__(handle))CLOSURE(closure)->function;
    handle(out_handle(*(word *)w[0]), out_error(*(int *)w[1]), CLOSURE(closure)->extra);
    return MPI_SUCCESS;
}

#define CREATE_ERRHANDLER(type, role)                                                                                             \
    ENTRY(MPIX_##type##_create_errhandler_x, int, (uintptr_t function, uintptr_t destructor, uintptr_t state, abi_Errhandler *errhandler)) { \
        (void)destructor;                                                                                                         \
        RESULT(MPI_Errhandler, errhandler);                                                                                       \
        uintptr_t callback = navette_enclose_with(role, handle_with_state, function, state);                                      \
        int code = call_##type##_create_errhandler((MPI_##type##_errhandler_function *)callback, errhandler ? &errhandler_ : NULL); \
        STORE_VARIABLE(Errhandler, errhandler);                                                                                   \
        return out_error(code);                                                                                                   \
    }
CREATE_ERRHANDLER(Comm, COMM_ERROR)
CREATE_ERRHANDLER(File, FILE_ERROR)
CREATE_ERRHANDLER(Win, WIN_ERROR)
