/* Where the program has no handler for a fatal signal, this says where it
 * happened, and then lets the signal do what it would have. */
#include "shim.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *const causes[] = {
    [SIGSEGV] = "segmentation fault", [SIGBUS] = "bus error", [SIGFPE] = "arithmetic exception",
    [SIGILL] = "illegal instruction", [SIGABRT] = "aborted",
};

static const char *const arithmetic_causes[] = {
    [FPE_INTDIV] = "integer division by zero", [FPE_FLTDIV] = "floating-point division by zero",
    [FPE_FLTOVF] = "floating-point overflow", [FPE_FLTUND] = "floating-point underflow",
    [FPE_FLTINV] = "invalid floating-point operation",
};

#define LENGTH(array) (int)(sizeof(array) / sizeof *(array))

struct line {
    char text[256];
    int length;
};

/* The heap may be damaged, and this does not use it. */
__attribute__((format(printf, 2, 3))) static void add(struct line *line, const char *format, ...) {
    va_list rest;
    va_start(rest, format);
    line->length += vsnprintf(line->text + line->length, sizeof line->text - (size_t)line->length, format, rest);
    va_end(rest);
}

static void describe(int number, const siginfo_t *signal, bool in_call) {
    struct line line = {.length = 0};
    bool fault = signal->si_code > 0, of_memory = fault && (number == SIGSEGV || number == SIGBUS);
    const char *detail = fault && number == SIGFPE && signal->si_code < LENGTH(arithmetic_causes) ? arithmetic_causes[signal->si_code] : NULL;
    add(&line, "navette: ");
    if (navette_state.joined_as) add(&line, "rank %d: ", navette_state.joined_as - 1);
    add(&line, "%s", detail ? detail : causes[number]);
    if (in_call) add(&line, " in %s", navette_thread.entry.call < 0 ? "an MPI call" : navette_call_names[navette_thread.entry.call]);
    if (navette_on_library_thread()) add(&line, " in an operation that goes on in the background");
    if (of_memory) add(&line, ": the memory at 0x%lx cannot be accessed", (unsigned long)signal->si_addr);
    if (of_memory && (in_call || navette_on_library_thread())) add(&line, "; check the addresses, counts and datatypes");
    add(&line, "\n");
    if (write(STDERR_FILENO, line.text, (size_t)line.length) < 0) return;
}

/* A handler cannot enter Go, so a goroutine does this. It may be stuck behind the thread that has crashed. */
static void save_trace(void) {
    enum { PATIENCE_MS = 3000 };
    struct pollfd saver = {.fd = navette_state.trace_saver, .events = POLLIN};
    if (saver.fd && send(saver.fd, "", 1, MSG_NOSIGNAL) == 1) poll(&saver, 1, PATIENCE_MS);
}

static void restore_default(int number) { sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL); }

static void on_crash(int number, siginfo_t *signal, void *context) {
    static bool reporting;
    uintptr_t returns[STACK_DEPTH];
    bool in_call = navette_thread.place == INSIDE && !navette_thread.asleep;
    (void)context;
    if (!navette_forked) {
        while (__atomic_exchange_n(&reporting, true, __ATOMIC_ACQUIRE)) pause(); /* the first thread ends the process */
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);    /* so that a child can be waited for */
        describe(number, signal, in_call);
        save_trace();
        if (!navette_on_library_thread())
            navette_print_stack(returns, (in_call ? navette_program_stack : navette_interrupted_stack)(returns, STACK_DEPTH));
        if (ftrylockfile(stdout) == 0) fflush_unlocked(stdout); /* last, since it may be damaged */
    }
    restore_default(number);
    raise(number); /* it comes when the handler has returned, so a core file shows the crash itself */
}

/* To the library a broken connection is an error like any other. */
static void on_broken_pipe(int number) {
    if (navette_thread.place == INSIDE && !navette_thread.asleep) return;
    restore_default(number);
    raise(number);
}

static void handle_unless_handled(int number, struct sigaction action) {
    struct sigaction current;
    sigfillset(&action.sa_mask);
    if (sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_DFL) sigaction(number, &action, NULL);
}

void navette_report_crashes(void) {
    for (int number = 0; number < LENGTH(causes); number++)
        if (causes[number]) handle_unless_handled(number, (struct sigaction){.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK});
    handle_unless_handled(SIGPIPE, (struct sigaction){.sa_handler = on_broken_pipe, .sa_flags = SA_RESTART | SA_ONSTACK});
}
