"""A graph's file holds the number of nodes, then one edge a line."""


def read(path):
    with open(path) as file:
        return int(next(file)), [tuple(map(int, line.split())) for line in file]


def cut_size(edges, sides):
    return sum(sides[u] != sides[v] for u, v in edges)
