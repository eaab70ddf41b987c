// LEMON's preflow algorithm as a command solver for maxflow.
//
//     g++ -O3 -DNDEBUG -I plugins/command -o lemon_maxflow examples/peers/lemon_maxflow.cpp
//     ./lemon_maxflow instance.max
//
// With --read-only after the instance, it times LEMON's reader and solves nothing.
#include <lemon/dimacs.h>
#include <lemon/preflow.h>
#include <lemon/smart_graph.h>

#include <cstdio>
#include <cstring>
#include <fstream>

#include "heap.h"
#include "solverfarm.h"

using Graph = lemon::SmartDigraph;
using Capacities = Graph::ArcMap<long long>;

int main(int argc, char **argv) {
    bool readOnly = argc == 3 && std::strcmp(argv[2], "--read-only") == 0;
    if (argc != 2 && !readOnly) {
        std::fprintf(stderr, "usage: %s INSTANCE [--read-only]\n", argv[0]);
        return 2;
    }
    keepHeapOnHugePages(argv[1]);
    double started = solverfarm_start();
    std::ifstream file(argv[1]);
    if (!file) {
        std::fprintf(stderr, "cannot read %s\n", argv[1]);
        return 2;
    }
    Graph graph;
    Capacities capacities(graph);
    Graph::Node source, sink;
    lemon::readDimacsMax(file, graph, capacities, source, sink);
    if (readOnly) {
        solverfarm_stop(started);
        std::printf("arcs: %d\n", graph.arcNum());
        return 0;
    }

    lemon::Preflow<Graph, Capacities> preflow(graph, capacities, source, sink);
    touchWorkspace(64L * graph.nodeNum() + 8L * graph.arcNum());
    started = solverfarm_start();
    preflow.run();
    solverfarm_stop(started);
    std::printf("flow: %lld\n", preflow.flowValue());
}
