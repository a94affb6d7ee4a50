/* Open MPI's handles are pointers. A predefined one is the address of an exported object, which an executable
 * may have moved into itself. Any other is the core's short form, doubled and made odd. A handle is never
 * dereferenced, since a program may leave one unset where the call ignores it. */
#define HANDLE_TYPE(type) typedef const void *abi_##type;
FOR_HANDLE_TYPES(HANDLE_TYPE)

enum { SMALLEST_OBJECT = 256, GUESSES = 1024 };

#pragma GCC visibility push(hidden)
/* By the standard ABI's handle; null where Open MPI has none. */
extern const void *const navette_ompi_objects[NAVETTE_PREDEFINED];
/* By address, the standard ABI's handle that was last found there. */
extern uint16_t navette_ompi_guesses[GUESSES];
word navette_find_handle(const void *handle);
#pragma GCC visibility pop

static inline uint16_t *guess_for(const void *handle) { return &navette_ompi_guesses[(uintptr_t)handle / SMALLEST_OBJECT % GUESSES]; }

static inline word in_handle(const void *handle) {
    if ((uintptr_t)handle & 1) return (word)((uintptr_t)handle >> 1);
    word guess = __atomic_load_n(guess_for(handle), __ATOMIC_RELAXED);
    return __builtin_expect(navette_ompi_objects[guess] == handle, true) ? guess : navette_find_handle(handle);
}

static inline const void *out_handle(word handle) {
    if ((uintptr_t)handle < NAVETTE_PREDEFINED && (navette_ompi_objects[handle] || !handle)) return navette_ompi_objects[handle];
    return (void *)((uintptr_t)(uint32_t)handle << 1 | 1);
}

/* Fortran counts the predefined handles of each type from zero, and stays below the core's datatypes. */
#define FROM_CASE(type, standard, own, fortran, size) case fortran: return (MPI_##type)standard;
#define TO_CASE(type, standard, own, fortran, size) case standard: return fortran;
#define HANDLE_CONVERSIONS(type)                                                                           \
    static inline MPI_##type in_##type(abi_##type handle) { return (MPI_##type)in_handle(handle); }        \
    static inline abi_##type out_##type(MPI_##type handle) { return out_handle((word)handle); }            \
    static inline MPI_##type type##_from_fint(int handle) {                                                \
        switch (handle) { ABI_##type##_HANDLES(FROM_CASE) }                                                \
        return (MPI_##type)(word)((uint32_t)handle | (handle < (word)MPI_DATATYPE_NULL ? STRAY_BIT : 0)); \
    }                                                                                                      \
    static inline int type##_to_fint(MPI_##type handle) {                                                  \
        switch ((word)handle) { ABI_##type##_HANDLES(TO_CASE) }                                            \
        return handle ? handle_to_int((word)handle) : -1;                                                  \
    }
FOR_HANDLE_TYPES(HANDLE_CONVERSIONS)

/* variable holds a handle of any type. */
static inline word in_any_handle(const void *variable) { return in_handle(*(const void *const *)variable); }

/* C has the length in a size_t. Fortran's array of integers need not be aligned for one. */
typedef struct {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
    int cancelled;
    uint32_t low_bytes, high_bytes;
} abi_Status;

#include "../peer/status_fields.h"
