# Says of each worktree "gone", "unreadable", or "read" and how it differs from its base.

survey() {
	if ! is_directory "$dir"; then say gone; return; fi
	compare
	changes --name-only >"$scratch/names"
	ahead=0 behind=0
	if [ -n "$head" ]; then ahead=$(git rev-list --count "$head" ${target:+"^$target"} --); fi
	if [ -n "$target" ]; then behind=$(git rev-list --count "$target" ${head:+"^$head"} --); fi
	on=$(git symbolic-ref -q HEAD) || on=HEAD
	say read "$(wc -l <"$scratch/names")" "$ahead" "$behind" "${on#refs/heads/}"
}

while [ $# -gt 0 ]; do
	choose "$@"
	shift 5
	apart survey
done
