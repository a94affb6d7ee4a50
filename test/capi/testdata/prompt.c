/* Two ranks. A non-blocking send must leave in its own call, not when a timer of its process fires. */
#include "check.h"

#include <signal.h>
#include <unistd.h>

enum { BURST = 43, BUSY_PHASE = 200 };

/* If asked, the sender stops its whole process before it waits, until all has arrived. */
static void burst(pid_t stopped) {
    int values[BURST];
    MPI_Request requests[BURST];
    for (int i = 0; i < BURST; i++) {
        values[i] = rank ? i : -1;
        if (rank) MPI_Isend(&values[i], 1, MPI_INT, 0, i, WORLD, &requests[i]);
        else MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
    }
    if (rank && stopped) raise(SIGSTOP);
    MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < BURST; i++) CHECK(values[i] == i);
    for (int flag = !stopped || rank; !flag; usleep(1000)) kill(stopped, SIGCONT), MPI_Iprobe(1, BURST, WORLD, &flag, MPI_STATUS_IGNORE);
    if (rank) MPI_Ssend(NULL, 0, MPI_INT, 0, BURST, WORLD);
    else MPI_Recv(NULL, 0, MPI_INT, 1, BURST, WORLD, MPI_STATUS_IGNORE);
}

static void a_burst_arrives_from_a_stopped_sender(void) {
    int sender = getpid();
    MPI_Bcast(&sender, 1, MPI_INT, 1, WORLD);
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < BUSY_PHASE; i++) burst(0);
        burst(sender);
    }
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(a_burst_arrives_from_a_stopped_sender);
    return MPI_Finalize();
}
