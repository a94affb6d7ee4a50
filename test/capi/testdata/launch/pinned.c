/* Prints the processors that the main thread may use once OpenMP has started. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>

int main(void) {
#pragma omp parallel
#pragma omp master
	{
		cpu_set_t set;
		sched_getaffinity(0, sizeof set, &set);
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &set)) printf("%d\n", cpu);
	}
}
