/* Threads that exchange small messages, each on a duplicate of the world. Rank 0 prints the time of a message, over all threads.
 * Usage: threads [THREADS]. Ranks are paired; one that has no partner sends to itself. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 64, WINDOW = 64, ROUNDS = 4000, WARM_UP_ROUNDS = 200 };

static int partner, rounds;

static void *exchange(void *argument) {
    MPI_Comm comm = *(MPI_Comm *)argument;
    MPI_Request requests[2 * WINDOW];
    long in[WINDOW], out[WINDOW];
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < WINDOW; i++) MPI_Irecv(&in[i], 1, MPI_LONG, partner, 0, comm, &requests[i]);
        for (int i = 0; i < WINDOW; i++) out[i] = round + i, MPI_Isend(&out[i], 1, MPI_LONG, partner, 0, comm, &requests[WINDOW + i]);
        MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < WINDOW; i++)
            if (in[i] != out[i]) MPI_Abort(comm, 1);
    }
    return NULL;
}

static double time_rounds(int count, int threads, MPI_Comm *comms) {
    pthread_t running[MOST_THREADS];
    rounds = count;
    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    for (int t = 0; t < threads; t++) pthread_create(&running[t], NULL, exchange, &comms[t]);
    for (int t = 0; t < threads; t++) pthread_join(running[t], NULL);
    return MPI_Wtime() - began;
}

int main(int argc, char **argv) {
    int provided, rank, size, threads = argc > 1 ? atoi(argv[1]) : 2;
    MPI_Comm comms[MOST_THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE || threads < 1 || threads > MOST_THREADS) {
        fprintf(stderr, "threads: needs MPI_THREAD_MULTIPLE, and from 1 to %d threads\n", MOST_THREADS);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    partner = (rank ^ 1) < size ? rank ^ 1 : rank;
    for (int t = 0; t < threads; t++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[t]);
    time_rounds(WARM_UP_ROUNDS, threads, comms);
    double took = time_rounds(ROUNDS, threads, comms);
    if (rank == 0) printf("threads-%d\t%.4f\n", threads, took * 1e6 / ROUNDS / WINDOW / threads);
    return MPI_Finalize();
}
