# Lists a worktree's changed files, and then their counts of lines.

choose "$@"
is_directory "$dir" || exit 10
compare
changes -z --raw --numstat --
