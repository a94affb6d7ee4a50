/* Calls that C answers without crossing into Go. The generator connects each
 * local_Name to MPI_Name. One that returns bool may decline, and Go then gives
 * the answer or the error. */
#include "shim.h"

#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline bool answer(int *result, int value) {
    if (result) *result = value;
    return result;
}

/* Whether a handle that the program gave is the whole one or its short form, the low half. */
static inline bool names(word given, word whole) { return given == whole || given == (uint32_t)whole; }

static inline const struct navette_place *place_of(MPI_Comm comm) {
    const struct navette_place *place = &navette_state.places[(uintptr_t)comm % NAVETTE_PLACES];
    return comm && names((word)comm, LOAD(place->comm)) ? place : NULL;
}

static inline bool local_Comm_rank(MPI_Comm comm, int *rank) {
    const struct navette_place *place = place_of(comm);
    return place && answer(rank, place->rank);
}

static inline bool local_Comm_size(MPI_Comm comm, int *size) {
    const struct navette_place *place = place_of(comm);
    return place && answer(size, place->size);
}

static inline int predefined_size(MPI_Datatype datatype) {
    return (uintptr_t)datatype < NAVETTE_PREDEFINED ? LOAD(navette_state.type_sizes[(uintptr_t)datatype]) : 0;
}

static inline bool local_Type_size(MPI_Datatype datatype, int *size) {
    return predefined_size(datatype) && answer(size, predefined_size(datatype));
}

static inline bool widen(MPI_Count *result, int value) {
    if (result) *result = value;
    return result;
}

static inline bool local_Type_size_c(MPI_Datatype datatype, MPI_Count *size) {
    return predefined_size(datatype) && widen(size, predefined_size(datatype));
}

/* A status begins its private part with the halves of its length in bytes; see the Go type status. */
static inline bool local_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count) {
    int size = predefined_size(datatype);
    if (!size || !status || status->MPI_internal[0] < 0 || status->MPI_internal[1] != 0) return false;
    return answer(count, status->MPI_internal[0] % size ? MPI_UNDEFINED : status->MPI_internal[0] / size);
}

static inline bool local_Get_count_c(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count) {
    int narrow;
    return local_Get_count(status, datatype, &narrow) && widen(count, narrow);
}

static inline bool local_Initialized(int *flag) { return answer(flag, LOAD(navette_state.initialized)); }

static inline bool local_Finalized(int *flag) { return answer(flag, LOAD(navette_state.finalized)); }

static inline bool local_Query_thread(int *provided) { return answer(provided, LOAD(navette_state.thread_level)); }

static inline bool local_Is_thread_main(int *flag) {
    return answer(flag, LOAD(navette_state.initialized) && pthread_equal(navette_state.main_thread, pthread_self()));
}

static inline bool local_Get_version(int *version, int *subversion) {
    return answer(version, MPI_VERSION) && answer(subversion, MPI_SUBVERSION);
}

static inline bool local_Abi_get_version(int *major, int *minor) {
    return answer(major, MPI_ABI_VERSION) && answer(minor, MPI_ABI_SUBVERSION);
}

static inline bool local_Get_library_version(char *version, int *length) {
    return version && answer(length, (int)strlen(strcpy(version, "Navette " NAVETTE_RELEASE)));
}

static inline bool local_Get_processor_name(char *name, int *length) {
    return name && gethostname(name, MPI_MAX_PROCESSOR_NAME) == 0 && answer(length, (int)strlen(name));
}

static inline bool local_Get_address(const void *location, MPI_Aint *address) {
    if (address) *address = (MPI_Aint)location;
    return address;
}

static inline MPI_Aint local_Aint_add(MPI_Aint base, MPI_Aint disp) { return (MPI_Aint)((uintptr_t)base + disp); }

static inline MPI_Aint local_Aint_diff(MPI_Aint a, MPI_Aint b) { return (MPI_Aint)((uintptr_t)a - b); }

static inline double seconds(int (*read_clock)(clockid_t, struct timespec *)) {
    struct timespec t;
    read_clock(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static inline double local_Wtime(void) { return seconds(clock_gettime); }

static inline double local_Wtick(void) { return seconds(clock_getres); }

/* The standard leaves this call to profiling tools, such as the recorder of traces. */
__attribute__((always_inline))
static inline int local_Pcontrol(int level, va_list rest) {
    bool named = level == NAVETTE_BEGIN_REGION || level == NAVETTE_END_REGION;
    if ((named || level == NAVETTE_FLUSH_TRACE) && LOAD(navette_state.initialized))
        cross(NAVETTE_CALL_PCONTROL, (word[]){level, named ? (word)va_arg(rest, const char *) : 0});
    return MPI_SUCCESS;
}

/* The low half of a handle names its slot; only Go knows the high half. */
static inline int handle_to_int(word handle) { return (int)(uint32_t)handle; }

static inline word handle_from_int(int value) {
    word words[3] = {value};
    if (value >= NAVETTE_PREDEFINED) cross(NAVETTE_CALL_FROMINT, words);
    return words[0];
}
