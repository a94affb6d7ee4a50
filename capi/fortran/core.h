/* What Fortran needs of the core beyond the functions of C. The Go table fortranCalls has this order. */
#include "convert.h"

enum { SELECT_SECTION, FORGET_SECTION, REFUSE_SECTION, CHECK_SECTION, FOLLOW_REQUEST, CREATE_KEYVAL, SET_ATTRIBUTE, GET_ATTRIBUTE, MOVE_SECTION };

/* An error is raised in the name of the call, on the handler of the object. */
#define ASK_CORE(what, name, object, ...) cross(NAVETTE_CALL_FORTRAN, (word[]){what, (word)(name), (word)(object), __VA_ARGS__})

/* A follower is called before each start, whenever the request is found complete, and once at its end. */
enum request_event { STARTING, COMPLETE, ENDED };
typedef int request_follower(void *state, enum request_event event);

static inline void follow_request(MPI_Request request, request_follower *follower, void *state) {
    ASK_CORE(FOLLOW_REQUEST, "", request, (word)follower, (word)state);
}
