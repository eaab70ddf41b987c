"""Makes the tables and figures of `solverfarm report` with pandas and matplotlib: peer.py RUNS.csv TIMEOUT DIR.

It is written to be quick: vectorised, with rasterised clouds of points, and with its own writers for Markdown and LaTeX,
since those of pandas take many times as long. It makes no page, and uses the t-test in place of flipping signs.
"""

import itertools
import json
import os
import sys

import matplotlib
import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

matplotlib.use("pdf")
import matplotlib.pyplot as plt

path, limit, out = sys.argv[1], float(sys.argv[2]), sys.argv[3]
os.makedirs(out, exist_ok=True)


def write(stem, table):
    table.to_csv(f"{out}/{stem}.csv", index=False)
    columns = []
    for _, column in table.items():
        if column.dtype.kind == "f":
            columns.append(["%.3g" % x for x in column.tolist()])
        else:
            columns.append([str(x).replace("_", "\\_") for x in column.tolist()])
    rows = [list(table.columns), *zip(*columns)]
    with open(f"{out}/{stem}.md", "w") as file:
        file.writelines("| " + " | ".join(row) + " |\n" for row in rows)
    with open(f"{out}/{stem}.tex", "w") as file:
        file.writelines(" & ".join(row) + " \\\\\n" for row in rows)


runs = pd.read_csv(path, dtype={name: "category" for name in ("instance", "solver", "status", "source")})
runs["failed"] = runs.status != "ok"
runs["capped"] = runs.cpu_seconds.where(~runs.failed, limit)
cells = runs.groupby(["instance", "solver"], observed=True).agg(
    capped=("capped", "mean"), failed=("failed", "max"), memory=("peak_memory_bytes", "max"), nodes=("nodes", "mean")
).unstack()
capped, solved = cells.capped, ~cells.failed.astype(bool)
times = capped.where(solved)
family = runs.drop_duplicates("instance").set_index("instance").source.reindex(times.index)
best = times.min(axis=1)

gains = (2 * limit - times).fillna(0).to_numpy()
order = np.argsort(-gains, axis=1)
ranked = np.take_along_axis(gains, order, axis=1)
steps = -np.diff(ranked, axis=1, append=0) / np.arange(1, gains.shape[1] + 1)
shapley = np.empty_like(gains)
np.put_along_axis(shapley, order, np.cumsum(steps[:, ::-1], axis=1)[:, ::-1], axis=1)
shapley = pd.DataFrame(shapley, index=times.index, columns=times.columns)


def scores(rows):
    part, ok = times[rows], solved[rows]
    both = part.set_axis(list(part.columns), axis=1).assign(virtual_best=best[rows])
    return pd.DataFrame({
        "solved": both.count(), "par2": both.fillna(2 * limit).mean(), "par10": both.fillna(10 * limit).mean(),
        "sgm": np.exp(np.log(both.fillna(limit) + 10).mean()) - 10, "wins": part.eq(best[rows], axis=0).sum(),
        "unique": ok[ok.sum(axis=1) == 1].sum(), "shapley": shapley[rows].mean(), "memory": cells.memory[rows].max(),
        "nodes": cells.nodes[rows][ok.all(axis=1)].mean(),
    }).rename_axis("solver").reset_index()


overall = scores(slice(None)).sort_values("par2")
families = pd.concat(scores((family == name).to_numpy()).assign(family=name) for name in family.cat.categories)
write("ranking", overall.drop(columns=["memory", "nodes"]))
write("details", overall[["solver", "memory"]])
write("metrics", overall[["solver", "nodes"]])
write("by_family", families.drop(columns="nodes"))
write("metrics_by_family", families[["family", "solver", "nodes"]])
names = [name for name in overall.solver if name != "virtual_best"]
write("by_instance", times[names].set_axis(names, axis=1).assign(family=family).reset_index())

logs, pairs = np.log(capped), []
for a, b in itertools.combinations(names, 2):
    d = (logs[b] - logs[a]).to_numpy()
    error = d.std(ddof=1) / np.sqrt(len(d))
    reach = stdtrit(len(d) - 1, 0.975) * error
    pairs.append((a, b, *np.exp([d.mean(), d.mean() - reach, d.mean() + reach]), 2 * stdtr(len(d) - 1, -abs(d.mean()) / error)))
pairs = pd.DataFrame(pairs, columns=["solver", "against", "speedup", "low", "high", "p"])
rising = pairs.p.sort_values(kind="stable")
pairs["holm"] = (rising * np.arange(len(pairs), 0, -1)).cummax().clip(upper=1)
write("pairs", pairs)

names = names[:14]  # as many as the report draws
for stem, values in (("cactus", times), ("profile", times.div(best, axis=0))):
    figure, axes = plt.subplots(figsize=(3.3, 3))
    for name in names:
        x = np.sort(values[name].dropna().to_numpy())
        axes.plot(x, np.arange(1, len(x) + 1), label=name)
    axes.set(xscale="log", xlabel=stem, ylabel="instances")
    axes.legend(fontsize=6, loc="lower right")
    figure.savefig(f"{out}/{stem}.pdf")
    plt.close(figure)
bordered = times.fillna(2 * limit)
for a, b in itertools.combinations(names, 2):
    if len(names) <= 5 or a == names[0]:
        figure, axes = plt.subplots(figsize=(3.3, 3))
        axes.plot(bordered[a].to_numpy(), bordered[b].to_numpy(), ".", markersize=1, rasterized=True)
        axes.set(xscale="log", yscale="log", xlabel=a, ylabel=b)
        figure.savefig(f"{out}/scatter_{a}_vs_{b}.pdf", dpi=300)
        plt.close(figure)

first = overall.set_index("solver").loc[names[0]]
json.dump({"par2": first.par2, "shapley": first.shapley, "speedup": pairs.speedup[0]}, sys.stdout)
