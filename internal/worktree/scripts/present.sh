# Succeeds if a worktree has its directory.

choose "$@"
is_directory "$dir" || exit 10
