"""Prints ever larger cuts until it is stopped: search.py FILE restarts|annealing SEED"""
import math
import random
import sys

import graph

nodes, edges = graph.read(sys.argv[1])
temperatures = {"restarts": [1e-9] * 10, "annealing": [2 * 0.95**step for step in range(60)]}[sys.argv[2]]
random.seed(int(sys.argv[3]))
neighbours = [[] for _ in range(nodes)]
for u, v in edges:
    neighbours[u].append(v)
    neighbours[v].append(u)

best = -1
while True:
    sides = [random.randrange(2) for _ in range(nodes)]
    cut = graph.cut_size(edges, sides)
    for temperature in temperatures:
        for node in range(nodes):
            gain = sum(1 if sides[other] == sides[node] else -1 for other in neighbours[node])
            if gain > 0 or gain < 0 and random.random() < math.exp(gain / temperature):
                sides[node] ^= 1
                cut += gain
        if cut > best:
            best = cut
            # One line holds the value and its solution, so that the budget cannot fall between them.
            print(f"cut {cut} {''.join(map(str, sides))}", flush=True)
