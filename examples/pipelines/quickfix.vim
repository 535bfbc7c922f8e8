" Source this, and :grep PATTERN fills the quickfix list, best hit first.
set grepprg=siftline\ --no-messages\ --rank\ --format\ vimgrep
set grepformat=%f:%l:%c:%m
