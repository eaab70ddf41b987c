"""Prints a graph's features: features.py FILE"""
import json
import sys

import graph

nodes, edges = graph.read(sys.argv[1])
print(json.dumps({"nodes": nodes, "degree": 2 * len(edges) / nodes}))
