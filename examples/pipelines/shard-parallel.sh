#!/bin/sh
# Shards a search with GNU parallel. With --sshlogin, each host needs siftline and this tree at the same path.
# usage: shard-parallel.sh PATTERN [PARALLEL FLAGS...]
#    eg: shard-parallel.sh 'kmalloc\(' --sshlogin build1,build2
pattern=$1
shift
# The pattern travels in the environment, where neither parallel nor a remote shell reads it as syntax.
walk |
  PATTERN=$pattern parallel --pipe --block 100k --keep-order --halt now,fail=1 --workdir "$PWD" --env PATTERN "$@" \
    'SIFTLINE_WORKERS=1 match -e "$PATTERN" || { echo "{\"type\":\"diagnostic\",\"severity\":\"error\",\"message\":\"a shard failed\"}"; false; }' |
  rank | render
