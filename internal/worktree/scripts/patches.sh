# After the worktree, takes a kind, an old name and a new name for each file.
# Says the size of each that is "binary", and the start of the others' patches.

choose "$@"
shift 5
is_directory "$dir" || exit 10
compare
while [ $# -gt 0 ]; do
	if [ "$1" != binary ]; then
		changes -U3 -- "$2" "$3" | tr '\0' '?' | head -c $((128 * 1024 + 1))
	elif [ -f "./$3" ] && [ ! -L "./$3" ]; then
		wc -c <"./$3" || :
	else
		git cat-file -s "$from:$2" || :
	fi
	say ''
	shift 3
done
