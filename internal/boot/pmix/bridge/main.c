/* navette-pmix LIBRARY... is the PMIx client of one process, which it serves PMI-1 on its standard input, a socket.
 *
 * It loads the first library that it can. Its first line is "ready", or why it is not. A get or
 * get_appnum names a rank, as owner=RANK. It ends when the socket does, and the
 * launcher then sees a client that has not finalized, as if the process had been the client. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmix.h"

struct pmix pmix;
pmix_proc_t self;
static uint32_t size;

#define say(format, ...) dprintf(STDIN_FILENO, format "\n", __VA_ARGS__)

/* The program must not have a child that it knows nothing of, nor lose it to a signal that is
 * meant for the job, nor find its pipes held open. */
static void leave_program(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pid_t child = fork();
    if (child < 0) say("unforked %s", strerror(errno));
    if (child != 0) _exit(child < 0);
    DIR *open = opendir("/proc/self/fd");
    for (const struct dirent *entry; open && (entry = readdir(open));) {
        int fd = atoi(entry->d_name);
        if (fd > STDERR_FILENO && fd != dirfd(open)) close(fd);
    }
    if (open) closedir(open);
}

static bool load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL); /* its plugins need its symbols */
#define FIND(name) (*(void **)&pmix.name = dlsym(library, "PMIx_" #name))
    return library && FIND(Init) && FIND(Finalize) && FIND(Abort) && FIND(Put) && FIND(Commit) && FIND(Fence_nb) && FIND(Get) &&
           FIND(Resolve_peers) && FIND(Register_event_handler) && FIND(Error_string);
}

/* If the server has missed the PMIx_Finalize of a rank's last program, it tells the next one of that rank's loss. */
static void lose_connection(size_t handler, int code, const pmix_proc_t *lost, pmix_info_t *info, size_t infos, pmix_info_t *results, size_t count,
                            pmix_event_done *done, void *event) {
    (void)handler, (void)code, (void)info, (void)infos, (void)results, (void)count;
    if (is_first_world() || !lost || strcmp(lost->nspace, self.nspace) != 0) _exit(1);
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, event);
}

static bool start(char **paths) {
    while (!load(*paths))
        if (!*++paths) return say("unloaded %s", dlerror()), false;
    int status = pmix.Init(&self, NULL, 0);
    if (status == PMIX_SUCCESS) status = get_number(PMIX_RANK_WILDCARD, "pmix.job.size", &size);
    if (status == PMIX_SUCCESS) status = begin_world();
    if (status != PMIX_SUCCESS) return say("unreached %s answers %s", *paths, pmix.Error_string(status)), false;
    static int losses[] = {PMIX_ERR_UNREACH, PMIX_ERR_LOST_CONNECTION, PMIX_ERR_LOST_CONNECTION_TO_SERVER};
    pmix.Register_event_handler(losses, sizeof losses / sizeof *losses, NULL, 0, lose_connection, NULL, NULL);
    return say("%s", "ready") > 0;
}

static void reply(const char *command, int status) { say("cmd=%s rc=%d msg=%s", command, status, pmix.Error_string(status)); }

static void leave_barrier(int status, void *unused) {
    (void)unused;
    reply("barrier_out", status);
}

/* The server takes a client that disconnects, even after PMIx_Finalize, out of every fence that is open. So none may be
 * opened until this host's ranks have all left their last programs. Returns false if the process speaks or ends first. */
static bool await_host(void) {
    while (!is_first_world() && !host_is_in_world())
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 10) > 0) return false;
    return true;
}

/* PRRTE's server may see a client disconnect before another thread has noted its PMIx_Finalize. From then on its fences of
 * the whole job end a rank too soon. So those of later programs name every rank. */
static int open_fence(void) {
    static const pmix_info_t collect = {"pmix.collect", 0, {PMIX_BOOL, {.flag = true}}};
    static pmix_proc_t *all;
    if (!all && !is_first_world() && getenv("PRTE_LAUNCHED")) {
        if (!(all = calloc(size, sizeof *all))) return PMIX_ERR_NOMEM;
        for (uint32_t rank = 0; rank < size; rank++) all[rank] = self, all[rank].rank = rank;
    }
    return pmix.Fence_nb(all, all ? size : 0, &collect, 1, leave_barrier, NULL);
}

/* Does not wait for the fence, so that an abort, or the end of the process, is noticed meanwhile. */
static void enter_barrier(void) {
    int status = pmix.Commit();
    if (status == PMIX_SUCCESS && (!await_host() || (status = open_fence()) == PMIX_SUCCESS)) return;
    leave_barrier(status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status, NULL);
}

static void reply_value(int status, char *value) {
    if (status == PMIX_SUCCESS) say("cmd=get_result rc=0 value=%s", value ? value : "");
    else reply("get_result", status);
    free(value);
}

static uint32_t application(uint32_t rank) {
    uint32_t number = 0;
    get_number(rank, "pmix.appnum", &number); /* or there is only one */
    return number;
}

static bool is(const char *request, const char *command) { return strncmp(request, command, strlen(command)) == 0; }

/* Returns whether more may follow. */
static bool serve(const char *request) {
    char key[256], text[1024], *value = NULL;
    uint32_t owner;
    int status;
    if (sscanf(request, "cmd=get kvsname=%*s key=%255s owner=%u", key, &owner) == 2) {
        status = get_value(owner, key, &value);
        reply_value(status, value);
    } else if (sscanf(request, "cmd=put kvsname=%*s key=%255s value=%1023s", key, text) == 2) {
        reply("put_result", put_value(key, text));
    } else if (is(request, "cmd=get ") && strstr(request, " key=PMI_process_mapping")) {
        reply_value(PMIX_SUCCESS, process_mapping(size));
    } else if (is(request, "cmd=barrier_in")) {
        enter_barrier();
    } else if (is(request, "cmd=initack ")) {
        say("cmd=initack\ncmd=set size=%u\ncmd=set rank=%u\ncmd=set debug=0", size, self.rank);
    } else if (is(request, "cmd=init ")) {
        say("cmd=response_to_init pmi_version=%d pmi_subversion=1", 1);
    } else if (is(request, "cmd=get_maxes")) {
        say("cmd=maxes kvsname_max=%zu keylen_max=%zu vallen_max=%zu", sizeof self.nspace, sizeof key, sizeof text);
    } else if (is(request, "cmd=get_my_kvsname")) {
        say("cmd=my_kvsname kvsname=%s", self.nspace);
    } else if (is(request, "cmd=get_appnum")) {
        say("cmd=appnum appnum=%u", application(sscanf(request, "cmd=get_appnum owner=%u", &owner) == 1 ? owner : self.rank));
    } else {
        if (is(request, "cmd=finalize")) reply("finalize_ack", pmix.Finalize(NULL, 0));
        if (sscanf(request, "cmd=abort exitcode=%d", &status) == 1) pmix.Abort(status, "", NULL, 0);
        return false;
    }
    return true;
}

int main(int count, char **arguments) {
    if (count < 2) return fputs("navette-pmix is started by programs that use Navette\n", stderr), 2;
    leave_program();
    if (!start(arguments + 1)) _exit(1);
    for (char request[2048]; fgets(request, sizeof request, stdin) && serve(request);) {}
    _exit(0); /* the library's threads may still run */
}
