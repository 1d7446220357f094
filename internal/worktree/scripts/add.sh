# Fetches, and adds a worktree. Says where the workspace is, the base branch and its commit.

choose "$@"
is_clone "$clone" || exit 10
mkdir -p worktrees
if [ -L worktrees ]; then echo 'error: “worktrees” in the workspace is a link' >&2; exit 1; fi
cd "$clone"

upstream() { git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=120 "$@"; }
is_fetched() { [ "$1" != HEAD ] && git show-ref -q --verify "refs/remotes/origin/$1"; }

upstream fetch --quiet --prune --no-recurse-submodules origin '+refs/heads/*:refs/remotes/origin/*' || exit 13
advertised=$(upstream ls-remote --symref origin HEAD) || exit 13
default=$(printf '%s\n' "$advertised" | cut -f 1 | sed -n '1s|^ref: refs/heads/||p')
if is_fetched "$default"; then git symbolic-ref refs/remotes/origin/HEAD "refs/remotes/origin/$default"; fi

if [ -n "$base" ]; then
	is_fetched "$base" || exit 11
elif is_fetched "$default"; then
	base=$default
else
	# The host names no default. Agents' own branches are no candidates.
	base=$(git for-each-ref --format='%(refname:lstrip=3)' refs/remotes/origin | sed '/^HEAD$/d; /^berth\//d')
	[ -z "$base" ] || is_fetched "$base" || exit 12
fi

if [ -n "$base" ]; then
	began=$(commit_of "refs/remotes/origin/$base")
	git worktree add --quiet --no-track -b "$branch" "$top/$dir" "$began"
else
	# Git before 2.42 adds a worktree only at a commit, so one is made up and then left.
	base=$(git symbolic-ref -q --short HEAD) || base=main
	nothing=$(git commit-tree --no-gpg-sign -m Nothing "$(git hash-object -w -t tree /dev/null)")
	git worktree add --quiet --detach "$top/$dir" "$nothing"
	git -C "$top/$dir" symbolic-ref HEAD "refs/heads/$branch"
fi
say "$top" "$base" "$began"
