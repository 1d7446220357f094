# Says of each worktree "unreadable", or "read" and what only it has. If "$1" is
# true, it then gives each clone's directory and the same.

# status sets $changed to a line for each uncommitted file.
status() {
	changed=$(git -C "$1" -c core.quotePath=false status --porcelain --untracked-files=all --ignore-submodules=none --no-renames)
}

report() {
	say read "$(printf '%s' "$changed" | grep -c '')" "$unpushed" \
		"$(printf '%s' "$changed" | head -n 20 | cut -c 4-)" "$(printf '%s' "$branches" | head -n 20)"
}

of_worktree() {
	changed= unpushed=0 branches= tips=
	if is_directory "$dir" && [ "$(ls -A "$dir" 2>&1)" != '' ]; then status "$dir"; fi
	if has_branch; then branches=$branch tips=refs/heads/$branch; fi
	# Commits on another branch stay, but those on none go with git's record.
	if there "$record/HEAD" && ! git --git-dir="$record" symbolic-ref -q HEAD >/dev/null; then
		tips="$tips $(git --git-dir="$record" rev-parse -q --verify HEAD || :)"
	fi
	if [ -n "${tips# }" ]; then unpushed=$(git -C "$clone" rev-list --count $tips --not --remotes --); fi
	report
}

of_clone() {
	status "$clone"
	cd "$clone"
	branches=$(git for-each-ref --format='%(refname:lstrip=2)' refs/heads)
	branches=$(printf '%s\n' "$branches" | grep -vxF "$counted") || branches=
	unpushed=$({ commit_of HEAD || :; printf '%s\n' "$branches" | sed -n 's|^.|refs/heads/&|p'; } | git rev-list --count --stdin --not --remotes --)
	unpushed=$((unpushed + $(git stash list | wc -l)))
	report
}

with_clones=$1 counted=HEAD
shift
while [ $# -gt 0 ]; do
	choose "$@"
	shift 5
	counted="$counted
$branch"
	apart of_worktree
done
[ "$with_clones" = true ] || exit 0
for clone in repos/*; do
	if is_directory "$clone" && [ "$clone" = "${clone%.incoming}" ]; then
		say "$clone"
		apart of_clone
	fi
done
