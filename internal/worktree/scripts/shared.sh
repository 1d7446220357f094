# What the other scripts share. Each begins at the top of the workspace, and ends
# at the first command that fails.

command -v git >/dev/null || exit 127
top=$(pwd -P)
# A directory that has lost its .git must not pass for part of a repository above it.
export GIT_CEILING_DIRECTORIES="$top/repos:$top/worktrees" GIT_LITERAL_PATHSPECS=1

# choose takes a worktree's five arguments.
choose() {
	id=$1 clone=$2 branch=$3 base=$4 began=$5
	dir=worktrees/$id record=$clone/.git/worktrees/$id
}

say() { printf '%s\0' "$@"; }

# there is true if something is at a path, and the way to it has no link.
there() {
	at=. rest=$1
	while [ "$rest" != "${rest#*/}" ]; do
		at=$at/${rest%%/*} rest=${rest#*/}
		if [ -L "$at" ] || [ ! -d "$at" ]; then return 1; fi
		if [ ! -x "$at" ]; then echo "error: $at cannot be opened" >&2; exit 1; fi
	done
	[ -e "$1" ] || [ -L "$1" ]
}

is_directory() { there "$1" && [ ! -L "$1" ] && [ -d "$1" ]; }
is_clone() { there "$1/.git/HEAD"; }

# has_branch is true if the clone has the worktree's branch. A git that cannot tell ends the script.
has_branch() {
	is_clone "$clone" || return 1
	listed=$(git -C "$clone" for-each-ref --format=x "refs/heads/$branch") || exit 1
	[ -n "$listed" ]
}

# owns_branch is has_branch for one that may be deleted.
owns_branch() {
	has_branch && [ "$(git -C "$clone" symbolic-ref -q refs/remotes/origin/HEAD)" != "refs/remotes/origin/$branch" ]
}

# apart runs a function whose failure concerns one worktree alone. The function
# prints nothing until it has succeeded.
apart() {
	set +e
	(set -e; "$@")
	[ $? = 0 ] || say unreadable
	set -e
}

commit_of() { git rev-parse -q --verify --end-of-options "$1^{commit}"; }

# compare enters the worktree and readies "changes". It sets $head and $target to
# its own last commit and its base's, if they have any.
compare() {
	cd "$dir"
	index=$(git rev-parse --git-path index)
	head=$(commit_of HEAD) || head=
	target=$(commit_of "refs/remotes/origin/$base" || commit_of "$began") || target=
	from=$(git merge-base "$head" "$target" 2>/dev/null || git hash-object -t tree /dev/null)
	# Git leaves untracked files out of a diff, so a copy of the index is told of them.
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	if [ -f "$index" ]; then cp -p "$index" "$scratch/index"; fi
	export GIT_INDEX_FILE="$scratch/index"
	git -c core.splitIndex=false add --intent-to-add --ignore-errors . 2>/dev/null || [ $? = 1 ]
}

# changes is "git diff" from where the worktree left its base. It reads no file
# over a megabyte, and takes each for binary.
changes() {
	git -c core.bigFileThreshold=1m -c diff.autoRefreshIndex=true -c diff.suppressBlankEmpty=false -c diff.orderFile=/dev/null \
		diff --no-ext-diff --no-textconv --no-color --find-renames --ignore-submodules=dirty --submodule=short "$from" "$@"
}

