package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"berth/internal/agent"
	"berth/internal/checkout"
	"berth/internal/gitproxy/gittest"
	"berth/internal/installation"
)

// The repository's files are random, so its pack is as large as they are.
const (
	clonedFiles = 1000
	clonedSize  = 100_000
)

// gitProxy compares a clone through the Git Proxy with one straight from the host.
func (r *rig) gitProxy(ctx context.Context) ([]result, error) {
	c, err := r.newCoder(ctx, "heavy", fillRepository)
	if err != nil {
		return nil, err
	}
	defer c.close()
	berth, direct := r.small, &server{}
	if err := berth.deployAgent(ctx, c.path); err != nil {
		return nil, err
	}
	token, err := berth.tokenOf(ctx, c.agentID)
	if err != nil {
		return nil, err
	}
	remotes := map[*server]remote{berth: {checkout.Remote("http://"+berth.address, c.repositoryID), token}, direct: {c.upstream, gittest.Token}}

	// The deploy has cloned once, and what that added must count too.
	if _, err := berth.restart(ctx); err != nil {
		return nil, err
	}
	time.Sleep(settleTime)
	idle, peak, err := berth.memoryDuring(ctx, pollInterval, func() (err error) {
		_, err = remotes[berth].clone(ctx, c.dir, c.authority)
		return err
	})
	if err != nil {
		return nil, err
	}
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) { return remotes[s].clone(ctx, c.dir, c.authority) }, berth, direct)
	return []result{
		{"Clone of 100 MB through the Git Proxy", "s", ours, theirs, "at most 1.2×", ours <= 1.2*theirs},
		{"Berth's memory during that clone", "MB", peak, idle, "under 32 MB more", peak-idle < 32},
	}, errors.Join(err, berth.stopAgent(ctx, c.path))
}

func (f fleet) tokenOf(ctx context.Context, agentID string) (string, error) {
	in, err := installation.Open(ctx, f.dataDir, "")
	if err != nil {
		return "", err
	}
	defer in.Close()
	return (&agent.Service{DB: in.DB, Sealer: in.Sealer}).Token(ctx, agentID)
}

func fillRepository(ctx context.Context, dir string) error {
	var script bytes.Buffer
	script.WriteString("commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 0\n")
	for n := range clonedFiles {
		content := make([]byte, clonedSize)
		_, _ = rand.Read(content) // It never fails.
		fmt.Fprintf(&script, "M 644 inline file-%d\ndata %d\n%s\n", n, clonedSize, content)
	}
	// With a bitmap the host only copies its pack, which leaves the proxy the largest share.
	git := exec.CommandContext(ctx, "sh", "-ec", `git init -q --bare -b main "$1"; cd "$1"; git fast-import --quiet; git repack -adbq`, "sh", dir)
	git.Stdin, git.Stderr = &script, os.Stderr
	return git.Run()
}

type remote struct{ url, token string }

// clone returns the seconds that it took.
func (r remote) clone(ctx context.Context, dir, authority string) (float64, error) {
	target, login := filepath.Join(dir, "clone"), http.Request{Header: http.Header{}}
	defer os.RemoveAll(target)
	login.SetBasicAuth("bench", r.token)
	git := exec.CommandContext(ctx, "git", "clone", "-q", r.url, target)
	git.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_SSL_CAINFO=" + authority,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: " + login.Header.Get("Authorization"),
	}
	git.Stderr = os.Stderr
	began := time.Now()
	if err := git.Run(); err != nil {
		return 0, fmt.Errorf("clone: %w", err)
	}
	took := time.Since(began).Seconds()
	_, err := os.Stat(filepath.Join(target, fmt.Sprint("file-", clonedFiles-1)))
	return took, err
}
