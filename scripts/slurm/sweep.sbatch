#!/bin/sh
# A whole sweep in one allocation: a coordinator, a worker on each node, and a bundle at the end.
# If time runs out, submit it again to resume:
#
#     sbatch --nodes=4 --cpus-per-task=8 --mem=32G --time=8:00:00 sweep.sbatch SWEEP.toml --farm DIR --out DIR
#
# SOLVERFARM names the program if it is not on the PATH.
# Jobs of one name run one after the other, since a farm can have only one coordinator.
#
#SBATCH --job-name=solverfarm-sweep
#SBATCH --dependency=singleton
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=1
#SBATCH --hint=nomultithread
#SBATCH --mem=2000M
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@30
#SBATCH --output=solverfarm-%j.log
#SBATCH --open-mode=append

# The warning signal goes to this process alone, so the coordinator has to take its place.
exec "${SOLVERFARM:-solverfarm}" slurm in-allocation "$@"
