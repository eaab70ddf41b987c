"""Fails unless a search printed a cut of the size that it claims: validate.py FILE OUTPUT OBJECTIVE"""
import sys

import graph

nodes, edges = graph.read(sys.argv[1])
claimed = sys.argv[3]
with open(sys.argv[2]) as output:
    sides = next(line.split()[2] for line in output if line.startswith(f"cut {claimed} "))
if len(sides) != nodes or not set(sides) <= set("01"):
    sys.exit("the solution does not put each node on one of two sides")
if graph.cut_size(edges, sides) != int(claimed):
    sys.exit(f"the cut has {graph.cut_size(edges, sides)} edges, not {claimed}")
