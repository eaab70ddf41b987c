"""Prints a random graph: generate.py NODES MEAN_DEGREE SEED"""
import random
import sys

nodes, degree, seed = map(int, sys.argv[1:])
random.seed(seed)
print(nodes)
for _ in range(nodes * degree // 2):
    print(*random.sample(range(nodes), 2))
