#!/bin/sh
# Workers for a running coordinator, one per array task:
#
#     sbatch --array=0-9 --cpus-per-task=8 --mem=32G --time=8:00:00 workers.sbatch --farm DIR
#
# The arguments are those of `solverfarm worker`. SOLVERFARM names the program if it is not on the PATH.
#
#SBATCH --job-name=solverfarm
#SBATCH --array=0
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=1
#SBATCH --hint=nomultithread
#SBATCH --mem=2000M
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@30
#SBATCH --output=solverfarm-%A_%a.log
#SBATCH --open-mode=append

# The warning signal goes to this process alone, so the worker has to take its place.
exec "${SOLVERFARM:-solverfarm}" slurm in-array "$@"
