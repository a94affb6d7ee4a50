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

struct navette_state navette_state;
gate *navette_gate;
bool (*navette_on_library_thread)(void);
int (*navette_library_threads)(void);
void (*navette_end_library_threads)(void);
bool navette_forked;

static char own_path[PATH_MAX];

/* The name may be relative, so it is resolved before the program can change directory. */
__attribute__((constructor)) static void locate(void) {
    Dl_info self;
    if (!own_path[0] && dladdr(own_path, &self) && !realpath(self.dli_fname, own_path)) own_path[0] = 0;
}

void navette_path(char *path, const char *relative) {
    const char *slash = strrchr(own_path, '/');
    if (!slash) navette_refuse("cannot tell where the MPI library is installed", "");
    if (snprintf(path, PATH_MAX, "%.*s/%s%s", (int)(slash - own_path), own_path, navette_to_lib, relative) >= PATH_MAX)
        navette_refuse("the path is too long: ", own_path);
}

/* These errors come before any handler can be set, or where none can run, so they are fatal. */
_Noreturn void navette_refuse(const char *cause, const char *detail) {
    dprintf(STDERR_FILENO, "navette: %s%s\n", cause, detail);
    _exit(MPI_ERR_OTHER);
}

/* Go's threads are not copied by fork, so a call in the child would hang. */
static void close_gate(void) { navette_forked = navette_careful = true; }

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
 * A long timer slack calms it. It is then slow to take a processor back from a thread
 * that has left Go, so each has its own: see self/processors.go. */
static void *start_runtime(const char *path) {
    int slack = prctl(PR_GET_TIMERSLACK);
    bool calm = slack > 0;
    if (calm) prctl(PR_SET_TIMERSLACK, (unsigned long)NAVETTE_MONITOR_SLACK_NS);
    void *core = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (calm) prctl(PR_SET_TIMERSLACK, (unsigned long)slack);
    return core;
}

/* Go's threads inherit a signal mask that leaves the program's signals to its own
 * threads. SIGURG is for core/threads.c. */
static void *open_core(void) {
    char path[PATH_MAX];
    sigset_t most, before;
    locate();
    navette_path(path, CORE);
    sigfillset(&most), sigdelset(&most, SIGURG);
    pthread_sigmask(SIG_SETMASK, &most, &before);
    void *core = start_runtime(path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!core) navette_refuse("cannot load the other half of the MPI library: ", dlerror());
    return core;
}

static bool in_call(void) { return navette_thread.place == INSIDE && navette_thread.frame; }

static struct navette_entry last_entry(void) { return navette_thread.entry; }

static void load(void) {
    if (dl_iterate_phdr(find_go_note, NULL) > 0)
        navette_refuse("a Go program cannot use MPI through libmpi_abi, which would start a second Go runtime",
                       "; call package mpi from Go, or run the C code as a program of its own");
    pthread_atfork(NULL, NULL, close_gate);
    navette_state.services = (struct navette_services){
        .in_call = in_call, .last_entry = last_entry, .stack = navette_program_stack, .sleep = navette_sleep,
        .call_back = navette_call_back, .call_at_exit = navette_call_at_exit,
        .loaded_driver = navette_loaded_driver, .supports_cuda = navette_supports_cuda, .on_device = navette_on_device};
    navette_state.watch = &navette_watch;
    navette_describe_abi(&navette_state);
    navette_find_memory_checker();
    navette_watch_loads();
    void *core = open_core();
    int (*attach)(struct navette_state *, uint32_t) = dlsym(core, "navette_attach");
    navette_gate = dlsym(core, "navette_call");
    navette_on_library_thread = dlsym(core, "navette_on_library_thread");
    STORE(navette_library_threads, dlsym(core, "navette_library_threads"));
    navette_end_library_threads = dlsym(core, "navette_end_library_threads");
    if (!attach || !navette_gate || !navette_on_library_thread) navette_refuse(CORE " comes from another version than ", own_path);
    navette_report_crashes();
    navette_guard_signals();
    navette_adopt_thread();
    navette_mute_valgrind(1);
    if (!attach(&navette_state, navette_fingerprint ^ navette_mirror_fingerprint)) navette_refuse(CORE " comes from another version than ", own_path);
    navette_mute_valgrind(-1);
}

void navette_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}
