/* Variables and arrays that stand in for the program's during a call. The stand-in for x is x_. Part of convert.h. */
#include <stdlib.h>

#define UNSET_AS(type) ((type)(word)UNSET)

#define RESULT(type, x) const type x##_was = UNSET_AS(type); type x##_ = x##_was
#define VARIABLE(kind, type, x) const type x##_was = x ? in_##kind(*x) : 0; type x##_ = x##_was
#define STORE_VARIABLE(kind, x) if (x##_ != x##_was) *x = out_##kind(x##_)

/* Short arrays lie on the stack. */
struct room {
    MPI_Count length;
    void *heap;
    word stack[256];
};

/* Returns null if the program's array is, so that the core can say so. */
static inline void *reserve(struct room *room, const void *array, MPI_Count length, size_t size) {
    room->length = array && length > 0 ? length : 0, room->heap = NULL;
    if (!array) return NULL;
    if ((size_t)room->length <= sizeof room->stack / size) return room->stack;
    if (!(room->heap = reallocarray(NULL, (size_t)length, size))) navette_refuse("out of memory ", "for a copy of an array of handles or statuses");
    return room->heap;
}

#define RELEASE(x) if (x##_room.heap) free(x##_room.heap)
#define EACH(x) for (MPI_Count i = 0; i < x##_room.length; i++)
#define RESERVE(type, x, array, n) struct room x##_room; type *const x##_ = reserve(&x##_room, array, n, sizeof(type))

#define IN_ARRAY(kind, type, x, n) RESERVE(type, x, x, n); EACH(x) x##_[i] = in_##kind(x[i])
#define OUT_ARRAY(type, x, n) RESERVE(type, x, x, n); EACH(x) x##_[i] = UNSET_AS(type)
#define STORE_ARRAY(kind, type, x) EACH(x) if (x##_[i] != UNSET_AS(type)) x[i] = out_##kind(x##_[i]); RELEASE(x)

/* A call changes a request only by making it null. */
#define STORE_REQUESTS(x) EACH(x) if (x##_[i] == MPI_REQUEST_NULL) x[i] = out_Request(MPI_REQUEST_NULL); RELEASE(x)

#define STATUSES(x, n) RESERVE(MPI_Status, x, ignores(x) ? NULL : x, n); EACH(x) x##_[i] = (MPI_Status)UNSET_STATUS
#define STORE_STATUSES(x) EACH(x) store_status(&x[i], &x##_[i]); RELEASE(x)
