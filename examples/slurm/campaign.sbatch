#!/bin/bash
# One shard of a campaign for each task of a job array:
#
#     sbatch --array=0-15 --cpus-per-task=8 --time=8:30:00 campaign.sbatch night --time 8h --against spirv-opt
#     wavecheck report night
#
# The first argument is a folder that every node can write; the rest go to `wavecheck fuzz`. Set WAVECHECK if the
# program is not on PATH. A task that is preempted and requeued, or submitted again, resumes its shard.
#
#SBATCH --job-name=wavecheck
#SBATCH --output=wavecheck-%A-%a.log
#SBATCH --open-mode=append
#SBATCH --mem-per-cpu=1G
#SBATCH --requeue
set -euo pipefail

folder=${1:?usage: sbatch --array=0-N campaign.sbatch FOLDER [FUZZ OPTIONS...]}
shift
task=${SLURM_ARRAY_TASK_ID:?submit it with --array}

# The folder remembers the ends of the first array, since a task that is submitted again alone sees only its own number.
# A step or a gap in that array leaves seeds out, and never repeats any.
mkdir -p "$folder"
echo "$SLURM_ARRAY_TASK_MIN $SLURM_ARRAY_TASK_MAX" > "$folder/.array-$task"
ln "$folder/.array-$task" "$folder/array" 2> /dev/null || true
rm "$folder/.array-$task"
read -r first last < "$folder/array"
if ! [[ $first =~ ^[0-9]+$ && $last =~ ^[0-9]+$ ]] || ((task < first || task > last)); then
    echo "$folder holds tasks $first to $last, and not task $task; use another folder" >&2
    exit 2
fi
shard=$((task - first))
shards=$((last - first + 1))

# With exec, Slurm's SIGTERM reaches wavecheck, which saves its counts before it stops.
exec "${WAVECHECK:-wavecheck}" fuzz --shard "$shard/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --out "$folder/shard-$shard" "$@"
