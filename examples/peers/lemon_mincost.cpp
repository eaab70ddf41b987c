// LEMON's minimum-cost flow solvers as a command solver.
//
//     g++ -O3 -DNDEBUG -I plugins/command -o lemon_mincost examples/peers/lemon_mincost.cpp -llemon
//     ./lemon_mincost ns|cs2|ssp|cas|scc|mmcc|cat FILE...
//
// For each "p min" file it prints "cost: N", "infeasible" or "unbounded", and the CPU time of run().
// Building LEMON's arrays is not timed. cs2 stands for LEMON's own cost scaling.
#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <type_traits>

#include <lemon/capacity_scaling.h>
#include <lemon/cost_scaling.h>
#include <lemon/cycle_canceling.h>
#include <lemon/dimacs.h>
#include <lemon/network_simplex.h>
#include <lemon/smart_graph.h>

#include "heap.h"
#include "solverfarm.h"

using Graph = lemon::SmartDigraph;

// A solver copies these numbers into arrays of its own width, before the clock starts.
struct Instance {
    Graph graph;
    Graph::ArcMap<long long> lower{graph}, capacity{graph}, cost{graph};
    Graph::NodeMap<long long> supply{graph};

    explicit Instance(const char *path) {
        std::ifstream file(path);
        if (!file) throw std::runtime_error("cannot open the file");
        lemon::readDimacsMin(file, graph, lower, capacity, cost, supply);
    }
};

// LEMON is usually run with 32-bit numbers, and is silently wrong when they overflow.
bool fitsInt(const Instance &in) {
    const double limit = std::numeric_limits<int>::max() / 2;
    double flow = 0, cost = 0;
    for (Graph::NodeIt node(in.graph); node != lemon::INVALID; ++node) flow += std::fabs(in.supply[node]);
    for (Graph::ArcIt arc(in.graph); arc != lemon::INVALID; ++arc) {
        if (in.capacity[arc] > limit) return false;
        flow += 2 * std::fabs(in.lower[arc]) + (in.cost[arc] < 0 ? in.capacity[arc] : 0);
        cost = std::fmax(cost, std::fabs(in.cost[arc]));
    }
    return flow < limit && cost * in.graph.nodeNum() < limit;
}

template <typename Solver, typename... Options>
void solve(const Instance &in, Options... options) {
    Solver solver(in.graph);
    solver.upperMap(in.capacity).costMap(in.cost).supplyMap(in.supply);
    for (Graph::ArcIt arc(in.graph); arc != lemon::INVALID; ++arc) {
        if (in.lower[arc] != 0) {
            solver.lowerMap(in.lower);
            break;
        }
    }
    long long balance = 0;  // LEMON accepts supplies that leave some demand unmet
    for (Graph::NodeIt node(in.graph); node != lemon::INVALID; ++node) balance += in.supply[node];

    // Network simplex has made all its arrays by now. The others make some within run().
    if (!std::is_same<Solver, lemon::NetworkSimplex<Graph, typename Solver::Value>>::value) {
        touchWorkspace(128L * in.graph.nodeNum());
    }
    // Whoever has to stop a run can tell from this how long it had been solving.
    printf("ready at: %.9f\n", solverfarm_start());
    fflush(stdout);
    double started = solverfarm_start();
    auto outcome = solver.run(options...);
    solverfarm_stop(started);
    if (outcome == Solver::INFEASIBLE || balance != 0) {
        puts("infeasible");
    } else if (outcome == Solver::UNBOUNDED) {
        puts("unbounded");
    } else {
        printf("cost: %lld\n", solver.template totalCost<long long>());
    }
    fflush(stdout);
}

template <typename Number>
void solveBy(const std::string &name, const Instance &in) {
    using Paths = lemon::CapacityScaling<Graph, Number>;
    using Cycles = lemon::CycleCanceling<Graph, Number>;
    if (name == "ns") return solve<lemon::NetworkSimplex<Graph, Number>>(in);
    if (name == "cs2") return solve<lemon::CostScaling<Graph, Number>>(in);
    if (name == "ssp") return solve<Paths>(in, 1);
    if (name == "cas") return solve<Paths>(in);
    if (name == "scc") return solve<Cycles>(in, Cycles::SIMPLE_CYCLE_CANCELING);
    if (name == "mmcc") return solve<Cycles>(in, Cycles::MINIMUM_MEAN_CYCLE_CANCELING);
    if (name == "cat") return solve<Cycles>(in, Cycles::CANCEL_AND_TIGHTEN);
    throw std::runtime_error("no solver is called " + name);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: lemon_mincost ns|cs2|ssp|cas|scc|mmcc|cat FILE...\n", stderr);
        return 2;
    }
    for (int i = 2; i < argc; i++) {
        try {
            keepHeapOnHugePages(argv[i]);
            Instance instance(argv[i]);
            if (fitsInt(instance)) {
                solveBy<int>(argv[1], instance);
            } else {
                solveBy<long long>(argv[1], instance);
            }
        } catch (const std::exception &error) {
            fprintf(stderr, "%s: %s\n", argv[i], error.what());
            return 2;
        }
    }
}
