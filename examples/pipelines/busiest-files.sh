#!/bin/sh
# The files with the most matching lines, counted with jq.
# usage: busiest-files.sh PATTERN
walk | match -e "$1" |
  jq -rn 'reduce (inputs | select(.type == "span")) as $hit ({}; .[$hit.path] += 1)
          | to_entries | sort_by(-.value) | .[:10][] | "\(.value) \(.key)"'
