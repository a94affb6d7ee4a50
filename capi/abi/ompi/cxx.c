/* What the libmpi_cxx of Open MPI 3 and 4 binds. It takes the rest from its own libopen-pal. */
#include "../peer/cxx.h"

#include <dlfcn.h>

#define CLOSURE(address) ((const struct closure *)(address))

/* The C++ library stores functions in an error handler's object, which is otherwise zero. */
enum { HANDLER_SIZE = 1024 };

EXPORTED extern char ompi_mpi_errors_throw_exceptions[HANDLER_SIZE];

static uintptr_t stored_function(abi_Errhandler object) {
    for (const uintptr_t *field = object; field < (const uintptr_t *)object + HANDLER_SIZE / sizeof *field; field++)
        if (*field) return *field;
    return 0;
}

/* Until MPI::Init has stored them, this handler is the fatal one. */
bool navette_throws(abi_Errhandler own) { return own == ompi_mpi_errors_throw_exceptions && stored_function(own); }

int navette_throw(uintptr_t function, const uintptr_t *w) {
    int code = out_error(*(int *)w[1]);
    (void)function;
    ((void (*)(void *, int *, ...))stored_function(ompi_mpi_errors_throw_exceptions))(NULL, &code);
    return MPI_SUCCESS;
}

/* The operator's function is the C++ library's, and wants the program's as one more argument. */
static int apply_through_intercept(uintptr_t closure, const uintptr_t *w) {
    void (*intercept)(uintptr_t, uintptr_t, uintptr_t, abi_Datatype *, uintptr_t) = (__typeof__(intercept))CLOSURE(closure)->function;
    intercept(w[0], w[1], w[2], &(abi_Datatype){out_Datatype(*(MPI_Datatype *)w[3])}, CLOSURE(closure)->extra);
    return MPI_SUCCESS;
}

EXPORTED void ompi_op_set_cxx_callback(abi_Op op, uintptr_t function) {
    (void)op;
    navette_retarget(OPERATOR, apply_through_intercept, function);
}

static int handle_through_intercept(uintptr_t closure, const uintptr_t *w) {
    void (*intercept)(const void **, int *, const char *, uintptr_t) = (__typeof__(intercept))stored_function((void *)CLOSURE(closure)->extra);
    int code = out_error(*(int *)w[1]);
    intercept(&(const void *){out_handle(*(word *)w[0])}, &code, "", CLOSURE(closure)->function);
    *(int *)w[1] = in_error(code);
    return MPI_SUCCESS;
}

EXPORTED abi_Errhandler ompi_errhandler_create(int kind, uintptr_t function, int language) {
    enum { OF_COMM = 1, OF_WIN };
    enum role role = kind == OF_COMM ? COMM_ERROR : kind == OF_WIN ? WIN_ERROR : FILE_ERROR;
    void *object = calloc(1, HANDLER_SIZE);
    (void)language;
    if (!object) navette_refuse("out of memory ", "for an error handler");
    navette_add_handler(role, object, navette_enclose_with(role, handle_through_intercept, function, (uintptr_t)object));
    return object; /* the caller writes to it even after an error */
}

/* Called for a callback that is null. */
EXPORTED int ompi_errhandler_invoke(abi_Errhandler errhandler, const void *object, int kind, int code, const char *message) {
    (void)errhandler, (void)kind, (void)message;
    if (object == out_File(MPI_FILE_NULL))
        call_File_call_errhandler(MPI_FILE_NULL, in_error(code));
    else
        call_Comm_call_errhandler(in_Comm(object), in_error(code));
    return code;
}

/* The state of a keyval, as the C++ header declares it. */
struct comm_callbacks {
    uintptr_t c_copy, c_delete, cxx_copy, cxx_delete, state;
};

struct cxx_comm {
    void *const *methods;
    abi_Comm comm;
};

/* The intercepts for communicators would read the inside of a handle to choose its class, so that is done here. */
static struct cxx_comm wrap(MPI_Comm comm, uintptr_t intercept) {
    enum { BEFORE_METHODS = 2 };
    int inter = false, topology = MPI_UNDEFINED;
    Dl_info library;
    call_Comm_test_inter(comm, &inter);
    call_Topo_test(comm, &topology);
    const char *table = topology == MPI_GRAPH  ? "_ZTVN3MPI9GraphcommE"
                        : topology == MPI_CART ? "_ZTVN3MPI8CartcommE"
                        : inter                ? "_ZTVN3MPI9IntercommE"
                                               : "_ZTVN3MPI9IntracommE";
    void *cxx = dladdr((void *)intercept, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void **methods = cxx ? dlsym(cxx, table) : NULL;
    if (!methods) navette_refuse("Open MPI's C++ library lacks ", table);
    dlclose(cxx);
    return (struct cxx_comm){methods + BEFORE_METHODS, out_Comm(comm)};
}

static int copy_attribute(uintptr_t intercept, const uintptr_t *w) {
    return in_error(((int (*)(const void *, int, uintptr_t, uintptr_t, uintptr_t, uintptr_t))intercept)(out_handle((word)w[0]), (int)w[1], w[2], w[3], w[4], w[5]));
}

static int delete_attribute(uintptr_t intercept, const uintptr_t *w) {
    return in_error(((int (*)(const void *, int, uintptr_t, uintptr_t))intercept)(out_handle((word)w[0]), (int)w[1], w[2], w[3]));
}

static int copy_comm_attribute(uintptr_t intercept, const uintptr_t *w) {
    const struct comm_callbacks *own = (const void *)w[2];
    if (own->c_copy || !own->cxx_copy) return copy_attribute(intercept, w);
    int (*copy)(struct cxx_comm *, int, uintptr_t, uintptr_t, uintptr_t, bool *) = (__typeof__(copy))own->cxx_copy;
    struct cxx_comm comm = wrap((MPI_Comm)w[0], intercept);
    bool keep = false;
    int code = copy(&comm, (int)w[1], own->state, w[3], w[4], &keep);
    *(int *)w[5] = keep;
    return in_error(code);
}

static int delete_comm_attribute(uintptr_t intercept, const uintptr_t *w) {
    const struct comm_callbacks *own = (const void *)w[3];
    if (own->c_delete || !own->cxx_delete) return delete_attribute(intercept, w);
    struct cxx_comm comm = wrap((MPI_Comm)w[0], intercept);
    return in_error(((int (*)(struct cxx_comm *, int, uintptr_t, uintptr_t))own->cxx_delete)(&comm, (int)w[1], w[2], own->state));
}

EXPORTED int ompi_attr_create_keyval(int kind, uintptr_t copy, uintptr_t delete, int *keyval, void *state, int flags, void *to_free) {
    enum { OF_COMM = 1, OF_TYPE };
    void *on_copy = (void *)navette_adapt(kind == OF_COMM ? copy_comm_attribute : copy_attribute, copy);
    void *on_delete = (void *)navette_adapt(kind == OF_COMM ? delete_comm_attribute : delete_attribute, delete);
    (void)flags, (void)to_free;
    return out_error(kind == OF_COMM   ? call_Comm_create_keyval(on_copy, on_delete, keyval, state)
                     : kind == OF_TYPE ? call_Type_create_keyval(on_copy, on_delete, keyval, state)
                                       : call_Win_create_keyval(on_copy, on_delete, keyval, state));
}

/* An empty table of internal error codes. */
EXPORTED int ompi_errcode_intern_lastused;
EXPORTED word ompi_errcodes_intern[16];

/* An empty list, to which MPI::Register_datarep appends: its sentinel, at the third word, leads to itself both ways. */
EXPORTED void *ompi_registered_datareps[16] = {[4] = &ompi_registered_datareps[2], [5] = &ompi_registered_datareps[2]};
