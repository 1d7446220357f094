package soak

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"berth/internal/harness/harnesstest"
)

var (
	agentIDPattern    = regexp.MustCompile(`agt_[0-9a-f-]{36}`)
	worktreeIDPattern = regexp.MustCompile(`wt_[0-9a-f-]{36}`)
)

// machine is what the process table and the disk hold, by the Agent whose it is.
// A file that names no Agent is under its own name.
type machine map[string]*footprint

type footprint struct {
	// processes holds command lines, and runtimes counts those that are the runtime itself.
	processes []string
	runtimes  int

	hasDirectory, hasTrash bool
}

func (m machine) of(agentID string) *footprint {
	if m[agentID] == nil {
		m[agentID] = new(footprint)
	}
	return m[agentID]
}

// look asks nothing of Berth. What vanishes while it is read counts as gone.
func (s *site) look() machine {
	seen := machine{}
	for _, name := range namesIn(filepath.Join(s.dataDir, "agents")) {
		seen.of(name).hasDirectory = true
	}
	for _, name := range namesIn(filepath.Join(s.dataDir, "trash")) {
		agentID, _, _ := strings.Cut(name, ".")
		seen.of(agentID).hasTrash = true
	}
	for _, pid := range namesIn("/proc") {
		if pid[0] > '9' {
			continue
		}
		commandLine, _ := os.ReadFile(filepath.Join("/proc", pid, "cmdline"))
		environment, _ := os.ReadFile(filepath.Join("/proc", pid, "environ"))
		_, below, isOurs := strings.Cut(string(commandLine)+string(environment), s.agentPath("")+"/")
		if !isOurs {
			continue
		}
		args := strings.Split(string(commandLine), "\x00")
		owner := seen.of(agentIDPattern.FindString(below))
		owner.processes = append(owner.processes, pid+": "+strings.Join(args, " "))
		if (harnesstest.Process{Args: args}).IsRuntime() {
			owner.runtimes++
		}
	}
	return seen
}

// worktreeParts says which of "directory", "record" and "branch" each worktree of an Agent has.
func (s *site) worktreeParts(agentID string) map[string][]string {
	git := s.clonePath(agentID, ".git")
	packed, _ := os.ReadFile(filepath.Join(git, "packed-refs"))
	parts := map[string][]string{}
	for part, ids := range map[string][]string{
		"directory": namesIn(s.agentPath(agentID, "workspace", "worktrees")),
		"record":    namesIn(filepath.Join(git, "worktrees")),
		"branch":    append(namesIn(filepath.Join(git, "refs", "heads", "berth", agentID)), worktreeIDPattern.FindAllString(string(packed), -1)...),
	} {
		for _, id := range ids {
			parts[id] = append(parts[id], part)
		}
	}
	return parts
}

func (s *site) clonePath(agentID string, below ...string) string {
	return s.agentPath(agentID, "workspace", "repos", s.repositoryID, filepath.Join(below...))
}

// namesIn is empty for a directory that is not there.
func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// query opens the database file as any other program could, and returns each row's first column.
func (s *site) query(statement string, args ...any) (column []string, err error) {
	database, err := sql.Open("sqlite", "file:"+filepath.Join(s.dataDir, "berth.db")+"?_pragma=busy_timeout(60000)")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	rows, err := database.QueryContext(s.t.Context(), statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		names, _ := rows.Columns() // Fails only once the rows are closed.
		var first string
		into := []any{&first}
		for range names[1:] {
			into = append(into, new(any))
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		column = append(column, first)
	}
	return column, rows.Err()
}
