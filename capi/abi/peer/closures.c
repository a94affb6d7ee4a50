/* The core never says when it has done with a callback, so closures are not freed. A thread
 * uses the same one for a function each time, until it is retargeted. */
#include "cxx.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct closure *reusable, *retired; /* the latter are listed for leak checkers */
static __thread struct closure *recent[2];

static int call_closure(uintptr_t address, const uintptr_t *words) {
    const struct closure *closure = (const void *)address;
    return closure->through(closure->retired ? address : closure->function, words);
}

static struct closure *find_or_add(struct closure wanted) {
    for (struct closure *c = reusable; c; c = c->next)
        if (c->function == wanted.function && c->through == wanted.through && c->thread == wanted.thread) return c;
    struct closure *added = malloc(sizeof *added);
    if (!added) navette_refuse("out of memory ", "for a callback");
    *added = wanted, added->next = reusable;
    return reusable = added;
}

uintptr_t navette_enclose(enum role role, adapter *through, uintptr_t function) {
    pthread_mutex_lock(&lock);
    recent[1] = recent[0];
    recent[0] = function ? find_or_add((struct closure){.through = through, .function = function, .role = role, .thread = recent}) : NULL;
    pthread_mutex_unlock(&lock);
    return navette_adapt(call_closure, (uintptr_t)recent[0]);
}

void navette_retarget(enum role role, adapter *through, uintptr_t extra) {
    bool paired = role == COPY_ATTRIBUTE || role == DELETE_ATTRIBUTE;
    struct closure *closure = paired && !(recent[0] && recent[0]->role == role) ? recent[1] : recent[0], **link = &reusable;
    if (!closure || closure->role != role || closure->retired) return;
    pthread_mutex_lock(&lock);
    while (*link != closure) link = &(*link)->next;
    *link = closure->next;
    *closure = (struct closure){through, closure->function, extra, role, true, NULL, retired};
    retired = closure;
    pthread_mutex_unlock(&lock);
}

uintptr_t navette_enclose_with(enum role role, adapter *through, uintptr_t function, uintptr_t extra) {
    uintptr_t callback = navette_enclose(role, through, function);
    navette_retarget(role, through, extra);
    return callback;
}
