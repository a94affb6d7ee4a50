#include "sections.h"

/* The Go function selectSection reads this. */
struct section {
    ptrdiff_t element, rank;
    struct dimension {
        ptrdiff_t count, stride;
    } dimensions[MOST_DIMENSIONS];
};

/* Reports whether the array has gaps or another order, and then fills in section. */
static bool has_gaps(const descriptor *array, struct section *section) {
    const struct iso_descriptor *iso = &array->iso;
    const struct gnu_descriptor *gnu = &array->gnu;
    if (!array->base) return false; /* not allocated, as where a collective ignores it; the rest may be unset */
    *section = (struct section){(ptrdiff_t)(iso->never_zero ? iso->element : gnu->element), iso->never_zero ? iso->rank : gnu->rank, {{0}}};
    bool gaps = false;
    ptrdiff_t size = section->element;
    for (int i = 0; i < section->rank; i++) {
        struct dimension *d = &section->dimensions[i];
        if (iso->never_zero) *d = (struct dimension){iso->dimensions[i].count, iso->dimensions[i].stride};
        else *d = (struct dimension){gnu->dimensions[i].upper - gnu->dimensions[i].lower + 1, gnu->dimensions[i].stride * gnu->unit};
        if (d->count <= 0) return false; /* empty, or of assumed size */
        gaps |= d->count > 1 && d->stride != size;
        size *= d->count;
    }
    return gaps && size > 0;
}

int fortran_select(const descriptor *array, int partitions, MPI_Count count, int datatype, MPI_Datatype *selected, const char *name, word object) {
    struct section section;
    if (!has_gaps(array, &section)) return MPI_SUCCESS;
    return ASK_CORE(SELECT_SECTION, name, object, (word)&section, partitions, count, (word)in_fDatatype(datatype), (word)selected);
}

void fortran_forget(MPI_Datatype selected) { ASK_CORE(FORGET_SECTION, "", selected, 0); }

int fortran_refuse_gaps(const descriptor *array, const char *name, word object) {
    struct section section;
    return has_gaps(array, &section) ? ASK_CORE(REFUSE_SECTION, name, object, 0) : MPI_SUCCESS;
}

static size_t size_of(const struct section *section) {
    size_t size = (size_t)section->element;
    for (int i = 0; i < section->rank; i++) size *= (size_t)section->dimensions[i].count;
    return size;
}

int fortran_check_room(const descriptor *array, MPI_Count count, MPI_Datatype datatype, const char *name, word object) {
    struct section section;
    return has_gaps(array, &section) ? ASK_CORE(CHECK_SECTION, name, object, (word)size_of(&section), count, (word)datatype) : MPI_SUCCESS;
}

bool fortran_is_root(int root, MPI_Comm comm) {
    int inter = true;
    if (root >= 0 && shape_of(comm).rank == root) call_Comm_test_inter(comm, &inter);
    return root == MPI_ROOT || !inter;
}

descriptor *fortran_to_gnu(const descriptor *array, descriptor *room) {
    enum { DERIVED_TYPE = 5 };
    const struct iso_descriptor *iso = &array->iso;
    struct gnu_descriptor *gnu = &room->gnu;
    ptrdiff_t unit = iso->element ? (ptrdiff_t)iso->element : 1;
    for (int i = 0; i < iso->rank; i++)
        if (iso->dimensions[i].stride % unit) unit = 1;
    *gnu = (struct gnu_descriptor){.base = iso->base, .element = iso->element, .rank = (int8_t)iso->rank, .type = DERIVED_TYPE, .unit = unit};
    for (int i = 0; i < iso->rank; i++) {
        gnu->dimensions[i].stride = iso->dimensions[i].stride / unit;
        gnu->dimensions[i].lower = 1, gnu->dimensions[i].upper = iso->dimensions[i].count;
        gnu->offset -= gnu->dimensions[i].stride;
    }
    return room;
}

struct copy {
    struct copy *next;
    struct section section;
    char *base;
    size_t size;
    bool written;
    /* While a request is active, the program may use the elements that the call does not write. So only
     * what differs from this second copy goes back. It is null in a blocking call. */
    char *before;
    _Alignas(16) char data[];
};

enum direction { GATHER, SCATTER, SCATTER_CHANGES };

static inline void move_element(enum direction direction, char *element, char *data, const char *before, size_t size) {
    if (direction == GATHER) memcpy(data, element, size);
    else if (direction == SCATTER) memcpy(element, data, size);
    else if (memcmp(data, before, size))
        for (size_t i = 0; i < size; i++)
            if (data[i] != before[i]) element[i] = data[i];
}

/* Moves the dimensions below rank, and returns the position after them. */
static size_t move(struct copy *copy, enum direction direction, ptrdiff_t rank, char *at, size_t position) {
    struct dimension d = copy->section.dimensions[rank - 1];
    size_t size = (size_t)copy->section.element;
    if (rank == 1 && d.stride == (ptrdiff_t)size) size *= (size_t)d.count, d.count = 1;
    for (ptrdiff_t i = 0; i < d.count; i++, at += d.stride) {
        if (rank > 1) {
            position = move(copy, direction, rank - 1, at, position);
            continue;
        }
        char *data = copy->data + position, *before = copy->before ? copy->before + position : NULL;
        /* The common sizes are copied without a call. */
        if (size == 8) move_element(direction, at, data, before, 8);
        else if (size == 4) move_element(direction, at, data, before, 4);
        else move_element(direction, at, data, before, size);
        position += size;
    }
    return position;
}

static void update(struct copy *copy, enum direction direction) {
    if (on_device(copy->base))
        ASK_CORE(MOVE_SECTION, "", 0, (word)&copy->section, (word)copy->base, (word)copy->size, (word)copy->data, (word)copy->before, direction);
    else
        move(copy, direction, copy->section.rank, copy->base, 0);
    if (copy->before) memcpy(copy->before, copy->data, copy->size);
}

void *fortran_copy(struct copy **list, const descriptor *array, bool written, bool asynchronous) {
    struct section section;
    if (is_scalar_or_vector(array) || !has_gaps(array, &section)) return in_choice(array->base);
    size_t size = size_of(&section);
    bool twice = written && asynchronous;
    struct copy *copy = fortran_allocate(sizeof *copy + (twice ? 2 * size : size));
    *copy = (struct copy){*list, section, array->base, size, written, twice ? copy->data + size : NULL};
    update(copy, GATHER);
    *list = copy;
    return copy->data;
}

static int follow_copies(void *list, enum request_event event) {
    for (struct copy *copy = list, *next; copy; copy = next) {
        next = copy->next;
        if (event == STARTING) update(copy, GATHER);
        if (event == COMPLETE && copy->written) update(copy, copy->before ? SCATTER_CHANGES : SCATTER);
        if (event == ENDED) free(copy);
    }
    return MPI_SUCCESS;
}

void fortran_end_copies(struct copy *list, MPI_Request request) {
    if (!list) return;
    if (request) follow_request(request, follow_copies, list);
    else follow_copies(list, COMPLETE), follow_copies(list, ENDED);
}
