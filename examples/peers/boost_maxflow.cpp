// Boost's push-relabel as a command solver for maxflow.
//
//     g++ -O3 -DNDEBUG -I plugins/command -o boost_maxflow examples/peers/boost_maxflow.cpp
//     ./boost_maxflow instance.max
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>
#include <boost/graph/read_dimacs.hpp>
#include <cstdio>
#include <fstream>

#include "heap.h"
#include "solverfarm.h"

using namespace boost;

using Traits = adjacency_list_traits<vecS, vecS, directedS>;
using ArcProperties = property<edge_capacity_t, long,
                      property<edge_residual_capacity_t, long,
                      property<edge_reverse_t, Traits::edge_descriptor>>>;
using Graph = adjacency_list<vecS, vecS, directedS, no_property, ArcProperties>;

int main(int argc, char **argv) {
    if (argc != 2) {
        std::fprintf(stderr, "usage: %s INSTANCE\n", argv[0]);
        return 2;
    }
    keepHeapOnHugePages(argv[1]);
    std::ifstream file(argv[1]);
    Graph graph;
    Traits::vertex_descriptor source, sink;
    if (!file || read_dimacs_max_flow(graph, get(edge_capacity, graph), get(edge_reverse, graph), source, sink, file) != 0) {
        std::fprintf(stderr, "cannot read %s\n", argv[1]);
        return 2;
    }

    touchWorkspace(128 * num_vertices(graph));
    double started = solverfarm_start();
    long value = push_relabel_max_flow(graph, source, sink);
    solverfarm_stop(started);
    std::printf("flow: %ld\n", value);
}
