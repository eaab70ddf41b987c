/* Lets a C or C++ solver report its own CPU time, over the same span as a plugin's:
 *
 *     read the instance, build the graph, touch the workspace
 *     double started = solverfarm_start();
 *     initialise and solve, up to a complete feasible solution
 *     solverfarm_stop(started);
 *
 * The sweep file then says: seconds = 'solverfarm seconds: ([\d.]+)'
 */
#ifndef SOLVERFARM_H
#define SOLVERFARM_H

#include <stdio.h>
#include <time.h>

static inline double solverfarm_start(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void solverfarm_stop(double started) {
    double seconds = solverfarm_start() - started;
    printf("solverfarm seconds: %.9f\n", seconds);
}

#endif
