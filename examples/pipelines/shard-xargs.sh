#!/bin/sh
# Four matchers at once under xargs. Their records do not mix, but they arrive in no fixed order.
# usage: shard-xargs.sh PATTERN [RENDER FLAGS...]
pattern=$1
shift
walk | render --format files -0 | SIFTLINE_WORKERS=1 xargs -0 -r -P 4 -n 200 match -e "$pattern" -- | render "$@"
