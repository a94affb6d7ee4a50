/* Loads the Go library, once, and closes the way to it in a forked child. */
#include "shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define CORE "navette/libnavette-core.so"

static gate load_and_call;

struct navette_state navette_state;
gate *navette_gate = load_and_call;
bool navette_one_caller;
__thread struct navette_entry navette_last_entry;

static struct navette_entry last_entry(void) { return navette_last_entry; }

static char own_path[PATH_MAX];

/* The name may be relative, so it is resolved before the program can change directory. */
__attribute__((constructor)) static void locate(void) {
    Dl_info self;
    if (!own_path[0] && dladdr(own_path, &self) && !realpath(self.dli_fname, own_path)) own_path[0] = 0;
}

/* These errors come before any handler can be set, or where none can run, so they are fatal. */
static _Noreturn void refuse(const char *cause, const char *detail) {
    dprintf(STDERR_FILENO, "navette: %s%s\n", cause, detail);
    _exit(MPI_ERR_OTHER);
}

static int refuse_in_child(int call, word *words, uintptr_t caller) {
    (void)call, (void)words, (void)caller;
    refuse("a forked child cannot use the MPI library of its parent", "; fork before the first MPI call, or exec");
}

/* Go's threads are not copied by fork, so a call in the child would hang. */
static void close_gate(void) { STORE(navette_gate, refuse_in_child); }

/* Returns 1 if the first object, the program, has a note from Go's linker, else -1. */
static int find_go_note(struct dl_phdr_info *program, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; segment < program->dlpi_phdr + program->dlpi_phnum; segment++) {
        if (segment->p_type != PT_NOTE || segment->p_align > 4) continue;
        const char *at = (const char *)(program->dlpi_addr + segment->p_vaddr), *end = at + segment->p_memsz;
        while (at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const void *)at;
            if (note->n_namesz >= sizeof "Go" && memcmp(note + 1, "Go", sizeof "Go") == 0) return 1;
            at += sizeof *note + (note->n_namesz + 3) / 4 * 4 + (note->n_descsz + 3) / 4 * 4;
        }
    }
    return -1;
}

/* To Go, a program that computes is in a system call, and its monitor thread wakes
 * thousands of times a second to look, each time on a core that the program needs.
 * A long timer slack calms it. Several callers do need it, to take turns in Go. */
static void *start_runtime(const char *path) {
    int slack = prctl(PR_GET_TIMERSLACK);
    bool calm = LOAD(navette_one_caller) && slack > 0;
    if (calm) prctl(PR_SET_TIMERSLACK, (unsigned long)NAVETTE_MONITOR_SLACK_NS);
    void *core = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (calm) prctl(PR_SET_TIMERSLACK, (unsigned long)slack);
    return core;
}

/* Go's threads inherit a full signal mask, which leaves the program's signals to its own threads. */
static void *open_core(void) {
    char path[PATH_MAX + sizeof CORE];
    sigset_t all, before;
    locate();
    const char *slash = strrchr(own_path, '/');
    if (!slash) refuse("cannot tell where libmpi_abi is installed", "");
    snprintf(path, sizeof path, "%.*s/" CORE, (int)(slash - own_path), own_path);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    void *core = start_runtime(path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!core) refuse("cannot load the other half of libmpi_abi: ", dlerror());
    return core;
}

static void load(void) {
    if (dl_iterate_phdr(find_go_note, NULL) > 0)
        refuse("a Go program cannot use MPI through libmpi_abi, which would start a second Go runtime",
               "; call package mpi from Go, or run the C code as a program of its own");
    pthread_atfork(NULL, NULL, close_gate);
    navette_guard_signals();
    navette_state.last_entry = last_entry;
    void *core = open_core();
    int (*attach)(struct navette_state *, uint32_t) = dlsym(core, "navette_attach");
    gate *call = dlsym(core, "navette_call");
    if (!attach || !call || !attach(&navette_state, navette_fingerprint))
        refuse(CORE " comes from another version than ", own_path);
    STORE(navette_gate, call);
}

static int load_and_call(int call, word *words, uintptr_t caller) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return LOAD(navette_gate)(call, words, caller);
}

/* A handler runs after Go has returned, so it may throw an exception or longjmp. */
int navette_call_handler(const word *words) {
    MPI_Comm object = (MPI_Comm)words[1];
    int code = (int)words[2];
    ((MPI_Comm_errhandler_function *)words[0])(&object, &code);
    return words[3] == MPI_SUCCESS ? MPI_SUCCESS : code; /* the handler may have changed it, as in MPICH */
}
