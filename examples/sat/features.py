"""Prints features of a DIMACS formula with one clause a line: features.py FILE"""
import sys
from collections import Counter
from statistics import pstdev

with open(sys.argv[1]) as file:
    clauses = [[int(word) for word in line.split()[:-1]] for line in file if line.strip() and line[0] not in "cp"]
occurrences = Counter(abs(literal) for clause in clauses for literal in clause)
print("variables", len(occurrences))
print("ratio", len(clauses) / len(occurrences))
print("horn_share", sum(sum(literal > 0 for literal in clause) <= 1 for clause in clauses) / len(clauses))
print("occurrence_spread", pstdev(occurrences.values()))
