/* MPICH's handles are the same integers in C and Fortran, though C keeps a file's in a pointer.
 * One that is not predefined is the core's short form with the sign bit set. */
typedef int abi_Comm, abi_Datatype, abi_Errhandler, abi_Group, abi_Info, abi_Message, abi_Op, abi_Request, abi_Session, abi_Win;
typedef word abi_File;

#pragma GCC visibility push(hidden)
/* By the standard ABI's handle; zero where MPICH has none. */
extern const int navette_mpich_handles[NAVETTE_PREDEFINED];
/* By DATATYPE_INDEX, the standard ABI's handle. */
extern const uint16_t navette_mpich_datatypes[256];
/* Converts a predefined handle of any type, so that the core can name a mistake. */
word navette_find_handle(int handle);
#pragma GCC visibility pop

/* The low byte tells predefined datatypes apart, but for the pairs, which have the sign bit. */
#define DATATYPE_INDEX(handle) (((uint32_t)(handle) & 0x7f) | ((uint32_t)(handle) >> 24 & 0x80))

static inline word in_other_handle(int handle) { return handle < 0 ? (word)(handle & INT_MAX) : navette_find_handle(handle); }

static inline int out_handle(word handle) {
    bool predefined = (uintptr_t)handle < NAVETTE_PREDEFINED;
    if (predefined && (navette_mpich_handles[handle] || handle == (word)MPI_FILE_NULL || !handle)) return navette_mpich_handles[handle];
    return (int)((uint32_t)handle | STRAY_BIT);
}

#define IN_CASE(type, standard, own, fortran, size) case (int)own: return (MPI_##type)standard;
#define FROM_FINT(type)                                                                  \
    static inline MPI_##type type##_from_fint(int handle) {                              \
        switch (handle) { ABI_##type##_HANDLES(IN_CASE) }                                \
        return (MPI_##type)in_other_handle(handle);                                      \
    }
FROM_FINT(Comm) FROM_FINT(Errhandler) FROM_FINT(File) FROM_FINT(Group) FROM_FINT(Info)
FROM_FINT(Message) FROM_FINT(Op) FROM_FINT(Request) FROM_FINT(Session) FROM_FINT(Win)

static inline MPI_Datatype Datatype_from_fint(int handle) {
    word standard = navette_mpich_datatypes[DATATYPE_INDEX(handle)];
    return (MPI_Datatype)(navette_mpich_handles[standard] == handle ? standard : in_other_handle(handle));
}

#define HANDLE_CONVERSIONS(type)                                                                     \
    static inline MPI_##type in_##type(abi_##type handle) { return type##_from_fint((int)handle); }  \
    static inline abi_##type out_##type(MPI_##type handle) { return out_handle((word)handle); }      \
    static inline int type##_to_fint(MPI_##type handle) { return out_handle((word)handle); }
FOR_HANDLE_TYPES(HANDLE_CONVERSIONS)

/* variable holds a handle of any type. */
static inline word in_any_handle(const void *variable) { return in_other_handle(*(const int *)variable); }

typedef struct {
    uint32_t low_bytes;
    uint32_t cancelled : 1, high_bytes : 31;
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
} abi_Status;

#include "../peer/status_fields.h"
