#!/bin/sh
# Search as you type with fzf, and open the chosen line in $EDITOR.
# usage: pick.sh [PATTERN]
fzf --ansi --disabled --query "$1" --delimiter : </dev/null \
  --bind 'start:reload:siftline --color always --no-messages -e {q} || true' \
  --bind 'change:reload:siftline --color always --no-messages -e {q} || true' \
  --bind "enter:become:${EDITOR:-vi} +{2} -- {1}"
