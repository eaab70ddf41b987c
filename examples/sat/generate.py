"""Prints a uniform random 3-SAT formula: generate.py VARIABLES CLAUSES_PER_VARIABLE SEED"""
import random
import sys

variables, ratio, seed = int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3])
random.seed(seed)
clauses = round(variables * ratio)
print("p cnf", variables, clauses)
for _ in range(clauses):
    print(*(random.choice((v, -v)) for v in random.sample(range(1, variables + 1), 3)), 0)
