/* Runs on one rank or two, and spawns itself. */
#define _GNU_SOURCE
#include "check.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

static char *program;

static int attribute(int key) {
    int *value, found;
    MPI_Comm_get_attr(WORLD, key, &value, &found);
    CHECK(found);
    return *value;
}

static void add_up(MPI_Comm other, int high, int ranks) {
    MPI_Comm all;
    int one = 1, sum;
    MPI_Intercomm_merge(other, high, &all);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK(sum == ranks);
    MPI_Comm_disconnect(&all);
    CHECK(MPI_Comm_disconnect(&other) == MPI_SUCCESS && other == MPI_COMM_NULL);
}

static void be_child(MPI_Comm parent, char **argv) {
    MPI_Comm other;
    char name[MPI_MAX_PORT_NAME];
    int parents, length;
    sigset_t blocked;
    MPI_Comm_remote_size(parent, &parents);
    MPI_Comm_get_name(parent, name, &length);
    CHECK(strcmp(name, "MPI_COMM_PARENT") == 0 && attribute(MPI_UNIVERSE_SIZE) == (parents + size > 4 ? parents + size : 4));
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGUSR1));
    if (strcmp(argv[1], "spawn") == 0) {
        CHECK(attribute(MPI_APPNUM) == (rank == 2) && (argv[2] != NULL) == (rank == 2) && getenv("SET_AFTER_INIT"));
        add_up(parent, 1, parents + 3);
    } else if (strcmp(argv[1], "ports") == 0) {
        MPI_Comm_disconnect(&parent);
        MPI_Lookup_name("ocean", MPI_INFO_NULL, name);
        MPI_Comm_connect(name, MPI_INFO_NULL, 0, WORLD, &other);
        add_up(other, 1, parents + 1);
    } else {
        MPI_Comm_disconnect(&parent);
        MPI_Comm_join(atoi(argv[2]), &other);
        add_up(other, 1, 2);
    }
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

static void spawn(void) {
    MPI_Comm children;
    MPI_Info infos[] = {MPI_INFO_NULL, MPI_INFO_NULL};
    char **argvs[] = {(char *[]){"spawn", NULL}, (char *[]){"spawn", "", NULL}};
    int codes[] = {-1, -1, -1, -1}, root = size - 1;
    MPI_Info_create(&infos[1]);
    MPI_Info_set(infos[1], "soft", "1,3");
    setenv("SET_AFTER_INIT", "1", 1);
    if (rank == root) {
        MPI_Comm_spawn_multiple(2, (char *[]){program, program}, argvs, (int[]){2, 2}, infos, root, WORLD, &children, codes);
    } else {
        MPI_Comm_spawn_multiple(-1, NULL, NULL, NULL, NULL, root, WORLD, &children, codes);
    }
    CHECK_INTS(codes, MPI_SUCCESS, MPI_SUCCESS, MPI_SUCCESS, rank == root ? MPI_ERR_SPAWN : -1);
    add_up(children, 0, size + 3);
    MPI_Info_free(&infos[1]);
}

static void failed_spawn(void) {
    MPI_Comm children = WORLD;
    int code = -1;
    FAILS(MPI_ERR_SPAWN, MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &children, &code));
    CHECK(children == MPI_COMM_NULL && (rank > 0 || code == MPI_ERR_SPAWN));
}

static void start_and_part(MPI_Comm parents, char *argv[]) {
    MPI_Comm child;
    CHECK(MPI_Comm_spawn(program, argv, 1, MPI_INFO_NULL, 0, parents, &child, MPI_ERRCODES_IGNORE) == MPI_SUCCESS);
    MPI_Comm_disconnect(&child);
}

static void ports(void) {
    MPI_Comm other;
    char port[MPI_MAX_PORT_NAME];
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port), MPI_Publish_name("ocean", MPI_INFO_NULL, port);
    start_and_part(WORLD, (char *[]){"ports", NULL});
    MPI_Comm_accept(rank == 0 ? port : NULL, MPI_INFO_NULL, 0, WORLD, &other);
    add_up(other, 0, size + 1);
    if (rank > 0) return;
    CHECK(MPI_Unpublish_name("ocean", MPI_INFO_NULL, port) == MPI_SUCCESS && MPI_Close_port(port) == MPI_SUCCESS);
    FAILS(MPI_ERR_NAME, MPI_Lookup_name("ocean", MPI_INFO_NULL, port));
}

/* The child inherits one end. */
static void join(void) {
    MPI_Comm other;
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0 && dup2(ends[1], 200) == 200);
    start_and_part(MPI_COMM_SELF, (char *[]){"join", "200", NULL});
    CHECK(MPI_Comm_join(ends[0], &other) == MPI_SUCCESS);
    add_up(other, 0, 2);
}

int main(int argc, char **argv) {
    MPI_Comm parent;
    program = argv[0];
    begin(MPI_THREAD_SINGLE);
    MPI_Comm_get_parent(&parent);
    CHECK((parent != MPI_COMM_NULL) == (argc > 1));
    if (argc > 1) {
        be_child(parent, argv);
    } else {
        return_errors();
        RUN(spawn);
        RUN(failed_spawn);
        RUN(ports);
        RUN(join);
    }
    return MPI_Finalize();
}
