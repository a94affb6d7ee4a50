/* Go cannot call a C function through a pointer, so these do it. Addresses come
 * as integers, which cgo does not check. */
#include "../include/mpi.h"
#include "../include/peruse.h"
#include "link.h"

typedef uintptr_t word;

extern struct navette_services navette_services;

#define CALL_BACK(function, ...) navette_services.call_back(function, (word[NAVETTE_CALLBACK_WORDS]){__VA_ARGS__})

struct arguments {
    word words[NAVETTE_CALLBACK_WORDS];
};

static inline int call_back(word function, struct arguments arguments) { return navette_services.call_back(function, arguments.words); }

struct copied {
    word value;
    int keep, code;
};

static inline struct copied copy_attribute(word function, word object, int keyval, word state, word value) {
    struct copied result = {0};
    result.code = CALL_BACK(function, object, (word)keyval, state, value, (word)&result.value, (word)&result.keep);
    return result;
}

static inline void reduce(word function, word in, word inout, MPI_Count count, bool large, word datatype) {
    int length = (int)count;
    CALL_BACK(function, in, inout, large ? (word)&count : (word)&length, (word)&datatype);
}

struct extent {
    MPI_Aint bytes;
    int code;
};

static inline struct extent file_extent(word function, word datatype, word state) {
    struct extent result = {0};
    result.code = CALL_BACK(function, datatype, (word)&result.bytes, state);
    return result;
}

static inline int notify_peruse(word function, word handle, word id, word comm, word buf, int count, word datatype,
                                int peer, int tag, int operation, word param) {
    peruse_comm_spec_t spec = {(MPI_Comm)comm, (void *)buf, count, (MPI_Datatype)datatype, peer, tag, operation};
    return CALL_BACK(function, handle, id, (word)&spec, param);
}
