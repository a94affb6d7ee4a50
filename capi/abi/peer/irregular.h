/* The entry points of the peers' ABIs that follow no rule of the generator, which leaves out those that it finds here. */
#include "cxx.h"

#include "callbacks.h"

typedef MPI_T_pvar_handle abi_T_pvar_handle;

static inline MPI_T_pvar_handle in_T_pvar_handle(abi_T_pvar_handle handle) {
    return handle == (abi_T_pvar_handle)ABI_T_PVAR_ALL_HANDLES ? MPI_T_PVAR_ALL_HANDLES : handle;
}

static inline abi_T_pvar_handle out_T_pvar_handle(MPI_T_pvar_handle handle) { return handle; }

static inline void *in_bound_object(const void *variable, word *standard) {
    if (variable) *standard = in_any_handle(variable);
    return variable ? standard : NULL;
}

/* This is how programs tell that a library does not have the standard ABI. */
ENTRY(MPI_Abi_get_version, int, (int *major, int *minor)) {
    int code = call_Abi_get_version(major, minor);
    if (code == MPI_SUCCESS) *major = *minor = -1;
    return out_error(code);
}

/* A program that is told of a later standard looks for constants that its header lacked. */
ENTRY(MPI_Get_version, int, (int *version, int *subversion)) {
    int code = call_Get_version(version, subversion);
    if (code == MPI_SUCCESS) *version = ABI_VERSION, *subversion = ABI_SUBVERSION;
    return out_error(code);
}

/* Which optional types such a header has depends on how it was built. */
ENTRY(MPI_Abi_get_fortran_info, int, (abi_Info * info)) {
    MPI_Info standard = MPI_INFO_NULL;
    int code = info && ABI_VERSION < MPI_VERSION ? MPI_SUCCESS : call_Abi_get_fortran_info(info ? &standard : NULL);
    if (code == MPI_SUCCESS) *info = out_Info(standard);
    return out_error(code);
}

/* A predefined code is its own class, even where the core takes two for one. */
ENTRY(MPI_Error_class, int, (int errorcode, int *errorclass)) {
    int code = call_Error_class(in_error(errorcode), errorclass);
    if (code == MPI_SUCCESS) *errorclass = errorcode <= ABI_ERR_LASTCODE ? errorcode : out_error(*errorclass);
    return out_error(code);
}

ENTRY(MPI_Comm_get_attr, int, (abi_Comm comm, int keyval, void *value, int *flag)) {
#ifdef ABI_MPIX_FT
    if (keyval == ABI_MPIX_FT && value && answer(flag, true)) {
        *(const int32_t **)value = &navette_state.survives;
        return MPI_SUCCESS;
    }
#endif
    int code = call_Comm_get_attr(in_Comm(comm), in_keyval(keyval), value, flag);
    if (code == MPI_SUCCESS && *flag) revise_attribute(value, in_keyval(keyval));
    return out_error(code);
}

ENTRY(MPI_Comm_split_type, int, (abi_Comm comm, int split_type, int key, abi_Info info, abi_Comm *newcomm)) {
    RESULT(MPI_Comm, newcomm);
    int code = split_by_type(in_Comm(comm), split_type, key, in_Info(info), newcomm ? &newcomm_ : NULL);
    STORE_VARIABLE(Comm, newcomm);
    return out_error(code);
}

/* These know the error handlers of C++. */

#define GET_ERRHANDLER(type, object, errhandler)                                                 \
    ({                                                                                           \
        MPI_Errhandler standard;                                                                 \
        int code = call_##type##_get_errhandler(in_##type(object), errhandler ? &standard : NULL); \
        if (code == MPI_SUCCESS) *errhandler = navette_out_handler(standard);                    \
        out_error(code);                                                                         \
    })

ENTRY(MPI_Comm_set_errhandler, int, (abi_Comm comm, abi_Errhandler errhandler)) {
    return out_error(call_Comm_set_errhandler(in_Comm(comm), navette_in_handler(COMM_ERROR, errhandler)));
}

ENTRY(MPI_Comm_get_errhandler, int, (abi_Comm comm, abi_Errhandler *errhandler)) { return GET_ERRHANDLER(Comm, comm, errhandler); }

ENTRY(MPI_File_set_errhandler, int, (abi_File file, abi_Errhandler errhandler)) {
    return out_error(call_File_set_errhandler(in_File(file), navette_in_handler(FILE_ERROR, errhandler)));
}

ENTRY(MPI_File_get_errhandler, int, (abi_File file, abi_Errhandler *errhandler)) { return GET_ERRHANDLER(File, file, errhandler); }

ENTRY(MPI_Win_set_errhandler, int, (abi_Win win, abi_Errhandler errhandler)) {
    return out_error(call_Win_set_errhandler(in_Win(win), navette_in_handler(WIN_ERROR, errhandler)));
}

ENTRY(MPI_Win_get_errhandler, int, (abi_Win win, abi_Errhandler *errhandler)) { return GET_ERRHANDLER(Win, win, errhandler); }

ENTRY(MPI_Errhandler_free, int, (abi_Errhandler * errhandler)) {
    MPI_Errhandler standard = !errhandler ? NULL : navette_is_permanent(*errhandler) ? MPI_ERRORS_RETURN : in_Errhandler(*errhandler);
    int code = call_Errhandler_free(errhandler ? &standard : NULL);
    if (code == MPI_SUCCESS) *errhandler = out_Errhandler(standard);
    return out_error(code);
}

/* Removed in MPI 3.0. */

ENTRY(MPI_Type_extent, int, (abi_Datatype datatype, MPI_Aint *extent)) {
    return out_error(call_Type_get_extent(in_Datatype(datatype), &(MPI_Aint){0}, extent));
}

ENTRY(MPI_Type_lb, int, (abi_Datatype datatype, MPI_Aint *lb)) {
    return out_error(call_Type_get_extent(in_Datatype(datatype), lb, &(MPI_Aint){0}));
}

ENTRY(MPI_Type_ub, int, (abi_Datatype datatype, MPI_Aint *ub)) {
    MPI_Aint lb;
    int code = call_Type_get_extent(in_Datatype(datatype), &lb, ub);
    if (code == MPI_SUCCESS) *ub += lb;
    return out_error(code);
}
