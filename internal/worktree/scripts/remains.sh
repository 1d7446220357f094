# Names the parts of a worktree that are still there.

choose "$@"
if there "$dir"; then say directory; fi
if there "$record"; then say record; fi
if owns_branch; then say branch; fi
