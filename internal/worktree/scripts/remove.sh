# Removes a worktree's directory, git's record of it and its branch.

choose "$@"

# "initializing" is the lock of a "git worktree add" that was cut short.
if there "$record/locked" && [ "$(head -c 20 "$record/locked")" != initializing ]; then exit 10; fi

if owns_branch; then
	for other in "$clone/.git" "$clone"/.git/worktrees/*; do
		if [ "$other" != "$record" ] && [ "$(git --git-dir="$other" symbolic-ref -q HEAD 2>/dev/null)" = "refs/heads/$branch" ]; then
			place=$(head -n 1 "$other/gitdir" 2>/dev/null) || place=$clone
			place=${place#"$top/"}
			echo "error: ${place%/.git}" >&2
			exit 11
		fi
	done
fi

# erase follows no link, and stays on one file system.
erase() {
	there "$1" || return 0
	chmod u+w "${1%/*}" 2>/dev/null || :
	find "$1" -xdev -type d ! -perm -700 -exec chmod u+rwx {} \; 2>/dev/null || :
	# Its .git goes last, so that git can still read whatever will not go.
	if ! complaints=$(find "$1" -xdev -mindepth 1 ! -path "$1/.git" -delete 2>&1 && rm -rf "$1" 2>&1); then
		printf 'error: %s\n' "${complaints#find: }" | head -n 1 >&2
		exit 12
	fi
}

erase "$dir"
erase "$record"
erase "$clone/.git/refs/heads/$branch.lock"
if owns_branch; then
	git -C "$clone" update-ref --no-deref -d "refs/heads/$branch"
	git -C "$clone" config --remove-section "branch.$branch" 2>/dev/null || :
fi
