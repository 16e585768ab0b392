#!/bin/bash
# A fuzzing campaign as a Slurm job array, and then the job that merges its shards.
#
#   sbatch [--array=1-32] [--gpus=1] campaign.sbatch DIR [ARGUMENTS OF tilefuzz fuzz...]
#
# DIR, on a file system that all nodes share, gets DIR/shards/TASK, DIR/merged and DIR/report.json.
# Submitting the same command again goes on from what each shard has saved. $TILEFUZZ names the
# program, if it is not on PATH.
#
#SBATCH --job-name=tilefuzz
#SBATCH --array=1-8
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --output=tilefuzz-%A_%a.log
# Time to write the report before the limit ends the task.
#SBATCH --signal=B:TERM@60
set -euo pipefail

folder=${1:?give the folder for the results, then the arguments of tilefuzz fuzz}
shift
tilefuzz=${TILEFUZZ:-tilefuzz}
[[ -v SLURM_ARRAY_TASK_ID ]] || { echo "submit this with sbatch, as a job array" >&2 && exit 2; }

# The merge runs however the tasks end, and its exit status is the campaign's. A task that never
# started must not pass with the report of an earlier submission.
if [[ $SLURM_ARRAY_TASK_ID == "${SLURM_ARRAY_TASK_MIN:?}" ]]; then
  submitted=$(SLURM_TIME_FORMAT=%s squeue --noheader --format=%V \
    --jobs="${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID")
  sbatch --job-name=tilefuzz-merge --dependency="afterany:$SLURM_ARRAY_JOB_ID" --time=10 \
    --partition="$SLURM_JOB_PARTITION" ${SLURM_JOB_ACCOUNT:+--account="$SLURM_JOB_ACCOUNT"} \
    --output="tilefuzz-$SLURM_ARRAY_JOB_ID-merge.log" <<END
#!/bin/bash
folder=${folder@Q}
find "\$folder/shards" -name '*.report' ! -newermt @$submitted -delete
exec ${tilefuzz@Q} merge "\$folder/shards" --out "\$folder/merged" --json "\$folder/report.json"
END
fi

# tilefuzz reads its shard from the array's variables.
exec "$tilefuzz" fuzz "$@" --out "$folder/shards/$SLURM_ARRAY_TASK_ID" \
  --jobs "${SLURM_CPUS_PER_TASK:-1}"
