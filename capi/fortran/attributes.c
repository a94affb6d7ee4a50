/* Fortran's attributes are integers: of the kind MPI_ADDRESS_KIND or, in the calls of MPI-1, of the default kind.
 * The core remembers which language set each, since C is to read such an integer through a pointer. */
#include "fortran.h"

/* The owners of attributes, as the Go table attributeKinds has them. */
enum owner { OF_Comm, OF_Datatype, OF_Win };

/* C gets the value of a predefined attribute through a pointer, but for the base of a window. */
INLINE int get_predefined(enum owner owner, word object, int keyval, MPI_Aint *value, int *flag) {
    const int *found;
    int code = owner == OF_Comm  ? call_Comm_get_attr((MPI_Comm)object, keyval, &found, flag)
               : owner == OF_Win ? call_Win_get_attr((MPI_Win)object, keyval, &found, flag)
                                 : call_Type_get_attr((MPI_Datatype)object, keyval, &found, flag);
    if (code != MPI_SUCCESS || !*flag) return code;
    revise_attribute(&found, keyval);
    *value = keyval == MPI_WIN_BASE ? (MPI_Aint)found : keyval == MPI_WIN_SIZE ? *(const MPI_Aint *)found : *found;
    return code;
}

/* The predefined callbacks are procedures, which a program may call. Given to the core, they keep the language of a value. */
#define PREDEFINED_CALLBACKS(prefix, integer)                                                                                  \
    EXPORTED void prefix##_null_copy_fn_(int *object, int *keyval, integer *state, integer *in, integer *out, int *flag, int *ierror) { \
        (void)object, (void)keyval, (void)state, (void)in, (void)out;                                                          \
        *flag = false, *ierror = MPI_SUCCESS;                                                                                  \
    }                                                                                                                          \
    EXPORTED void prefix##_dup_fn_(int *object, int *keyval, integer *state, integer *in, integer *out, int *flag, int *ierror) { \
        (void)object, (void)keyval, (void)state;                                                                               \
        *out = *in, *flag = true, *ierror = MPI_SUCCESS;                                                                       \
    }                                                                                                                          \
    EXPORTED void prefix##_null_delete_fn_(int *object, int *keyval, integer *value, integer *state, int *ierror) {            \
        (void)object, (void)keyval, (void)value, (void)state;                                                                  \
        *ierror = MPI_SUCCESS;                                                                                                 \
    }

#define ADAPTERS(prefix, type, integer)                                                                                        \
    static int copy_##prefix(uintptr_t procedure, const uintptr_t *w) {                                                        \
        void (*copy)(int *, int *, integer *, integer *, integer *, int *, int *) = (__typeof__(copy))procedure;               \
        int object = out_f##type((MPI_##type)w[0]), keyval = (int)w[1], code = MPI_SUCCESS;                                    \
        integer state = (integer)w[2], in = (integer)w[3], out = 0;                                                            \
        copy(&object, &keyval, &state, &in, &out, (int *)w[5], &code);                                                         \
        *(MPI_Aint *)w[4] = out;                                                                                               \
        return in_error(code);                                                                                                 \
    }                                                                                                                          \
    static int delete_##prefix(uintptr_t procedure, const uintptr_t *w) {                                                      \
        int object = out_f##type((MPI_##type)w[0]), keyval = (int)w[1], code = MPI_SUCCESS;                                    \
        integer value = (integer)w[2], state = (integer)w[3];                                                                  \
        ((void (*)(int *, int *, integer *, integer *, int *))procedure)(&object, &keyval, &value, &state, &code);             \
        return in_error(code);                                                                                                 \
    }

/* Each call is given as its name in Fortran's symbols, and in messages. */
#define ATTRIBUTES(prefix, type, integer, create, create_name, set, set_name, get, get_name)                                   \
    PREDEFINED_CALLBACKS(prefix, integer)                                                                                      \
    ADAPTERS(prefix, type, integer)                                                                                            \
    FORTRAN(create, void, (uintptr_t on_copy, uintptr_t on_delete, int *keyval, integer *state, int *ierror)) {                \
        word copier = IS_PREDEFINED(prefix##_dup_fn, on_copy) ? (word)MPI_COMM_DUP_FN : (word)navette_adapt(copy_##prefix, on_copy); \
        word deleter = (word)navette_adapt(delete_##prefix, on_delete);                                                        \
        report(ierror, ASK_CORE(CREATE_KEYVAL, create_name, 0, OF_##type, sizeof(integer), copier, deleter, *state, (word)keyval)); \
    }                                                                                                                          \
    FORTRAN(set, void, (int *object, int *keyval, integer *value, int *ierror)) {                                              \
        report(ierror, ASK_CORE(SET_ATTRIBUTE, set_name, in_f##type(*object), OF_##type, sizeof(integer), in_keyval(*keyval), *value)); \
    }                                                                                                                          \
    FORTRAN(get, void, (int *object, int *keyval, integer *value, int *flag, int *ierror)) {                                   \
        word owner = (word)in_f##type(*object);                                                                                \
        MPI_Aint found;                                                                                                        \
        int key = in_keyval(*keyval);                                                                                          \
        int code = key >= MPI_TAG_UB && key <= MPI_WIN_MODEL ? get_predefined(OF_##type, owner, key, &found, flag)             \
                                                             : ASK_CORE(GET_ATTRIBUTE, get_name, owner, OF_##type, key, (word)&found, (word)flag); \
        if (code == MPI_SUCCESS && *flag) *value = (integer)found;                                                             \
        report(ierror, code);                                                                                                  \
    }

ATTRIBUTES(mpi, Comm, int, mpi_keyval_create, "MPI_Keyval_create", mpi_attr_put, "MPI_Attr_put", mpi_attr_get, "MPI_Attr_get")
ATTRIBUTES(mpi_comm, Comm, MPI_Aint, mpi_comm_create_keyval, "MPI_Comm_create_keyval", mpi_comm_set_attr, "MPI_Comm_set_attr", mpi_comm_get_attr,
           "MPI_Comm_get_attr")
ATTRIBUTES(mpi_type, Datatype, MPI_Aint, mpi_type_create_keyval, "MPI_Type_create_keyval", mpi_type_set_attr, "MPI_Type_set_attr", mpi_type_get_attr,
           "MPI_Type_get_attr")
ATTRIBUTES(mpi_win, Win, MPI_Aint, mpi_win_create_keyval, "MPI_Win_create_keyval", mpi_win_set_attr, "MPI_Win_set_attr", mpi_win_get_attr,
           "MPI_Win_get_attr")
