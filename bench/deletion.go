package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"berth/internal/agent"
	"berth/internal/checkout"
	"berth/internal/deletion"
)

const (
	crowdDirectories  = 2000
	filesPerDirectory = 100
	deletionRounds    = 5
	// finePoll is short beside the time that a stop takes.
	finePoll = 2 * time.Millisecond
	// visitPause leaves a core to the purge, as people who use a console do.
	visitPause = 5 * time.Millisecond
)

// ending is the milliseconds that each way of ending a running Agent took.
type ending struct{ stop, preview, answer, freeName []float64 }

// deletionAll ends one Codex Agent again and again, restoring it in between: first
// as it was deployed, then with 200,000 untracked files in its clone.
func (r *rig) deletionAll(ctx context.Context) ([]result, error) {
	c, err := r.newCoder(ctx, "empty", func(ctx context.Context, dir string) error {
		return exec.CommandContext(ctx, "git", "init", "-q", "--bare", dir).Run()
	})
	if err != nil {
		return nil, err
	}
	defer c.close()
	s, agentPath := r.small, c.path
	light, err := s.endRepeatedly(ctx, agentPath)
	if err != nil {
		return nil, err
	}
	progress("Writing %d files", crowdDirectories*filesPerDirectory)
	if err := crowd(filepath.Join(s.dataDir, "agents", c.agentID, "workspace", checkout.Dir(c.repositoryID))); err != nil {
		return nil, err
	}
	heavy, err := s.endRepeatedly(ctx, agentPath)
	if err != nil {
		return nil, err
	}
	preview, answer, freeName, stop := median(heavy.preview), median(heavy.answer), median(heavy.freeName), median(heavy.stop)
	amidPurge, err := s.amidPurge(ctx, agentPath)
	return append([]result{
		{"Deletion preview, 200,000 files", "ms", preview, median(light.preview), "at most 1500 ms", preview <= 1500},
		{"Answer to a deletion, 200,000 files", "ms", answer, median(light.answer), "at most 100 ms", answer <= 100},
		{"Deletion to a free name, beside a stop", "ms", freeName, stop, "at most 100 ms more", freeName-stop <= 100},
	}, amidPurge...), err
}

func crowd(clone string) error {
	for d := range crowdDirectories {
		dir := filepath.Join(clone, "node_modules", strconv.Itoa(d))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		for f := range filesPerDirectory {
			if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(f)), []byte("x"), 0o600); err != nil {
				return err
			}
		}
	}
	syscall.Sync() // Or the disk would still be busy with them.
	return nil
}

func (s *server) endRepeatedly(ctx context.Context, agentPath string) (took ending, err error) {
	timed := func(figures *[]float64, began time.Time) {
		*figures = append(*figures, milliseconds(time.Since(began)))
	}
	for range deletionRounds {
		if err := s.deployAgent(ctx, agentPath); err != nil {
			return took, err
		}
		began := time.Now()
		a, err := call[agent.Agent](ctx, s, http.MethodPost, agentPath+"/stop", nil)
		for ; err == nil && a.Runtime.Status != agent.Stopped; time.Sleep(finePoll) {
			a, err = call[agent.Agent](ctx, s, http.MethodGet, agentPath, nil)
		}
		timed(&took.stop, began)
		if err := errors.Join(err, s.deployAgent(ctx, agentPath)); err != nil {
			return took, err
		}

		began = time.Now()
		_, previewErr := call[deletion.Preview](ctx, s, http.MethodGet, agentPath+"/deletion-preview", nil)
		timed(&took.preview, began)

		began = time.Now()
		_, deleteErr := call[agent.Agent](ctx, s, http.MethodDelete, agentPath+"?force=true", nil)
		timed(&took.answer, began)
		if err := errors.Join(previewErr, deleteErr, s.awaitDeleted(ctx, agentPath)); err != nil {
			return took, err
		}
		timed(&took.freeName, began)
		// This takes the name again, and so shows that it was free.
		if _, err := call[deletion.Restored](ctx, s, http.MethodPost, "/trash/"+a.ID+"/restore", nil); err != nil {
			return took, err
		}
	}
	return took, nil
}

func (s *server) awaitDeleted(ctx context.Context, agentPath string) error {
	for ; ; time.Sleep(finePoll) {
		switch d, err := call[deletion.Deletion](ctx, s, http.MethodGet, agentPath+"/deletion-status", nil); {
		case err != nil, d.State == deletion.Deleted:
			return err
		case d.State == deletion.Failed:
			return fmt.Errorf("deletion: %s", d.Failure)
		}
	}
}

// amidPurge compares a page and a write during the Agent's purge with the same after it.
func (s *server) amidPurge(ctx context.Context, agentPath string) ([]result, error) {
	_, deleteErr := call[agent.Agent](ctx, s, http.MethodDelete, agentPath+"?force=true", nil)
	if err := errors.Join(deleteErr, s.awaitDeleted(ctx, agentPath)); err != nil {
		return nil, err
	}
	began := time.Now()
	if _, err := call[deletion.Trashed](ctx, s, http.MethodDelete, "/trash/"+path.Base(agentPath), nil); err != nil {
		return nil, err
	}
	var during, after visits
	for purging := true; purging; {
		trash, err := during.add(ctx, s)
		if err != nil {
			return nil, err
		}
		if purging = len(trash) > 0; purging && trash[0].State == deletion.PurgeBlocked {
			return nil, fmt.Errorf("purge: %s", trash[0].Failure)
		}
	}
	progress("Measured: a purge of %.1f s, amid %.0f visits", time.Since(began).Seconds(), during.count)
	syscall.Sync()
	for after.count < samples {
		if _, err := after.add(ctx, s); err != nil {
			return nil, err
		}
	}
	compare := func(what string, totalDuring, totalAfter float64) result {
		ours, idle := totalDuring/during.count, totalAfter/after.count
		return result{what + " amid that purge, mean", "ms", ours, idle, "at most 1.5×", ours <= 1.5*idle}
	}
	return []result{compare("Agent list", during.page, after.page), compare("Form partial", during.write, after.write)}, nil
}

// visits adds up milliseconds. A purge works in spells, which a median would hide.
type visits struct{ count, page, write float64 }

// add makes one visit, and returns what is in the trash.
func (v *visits) add(ctx context.Context, s *server) ([]deletion.Trashed, error) {
	time.Sleep(visitPause)
	v.count++
	began := time.Now()
	writeErr := fetch(ctx, s.address, s.keystroke(int(v.count)), io.Discard)
	written := time.Now()
	pageErr := fetch(ctx, s.address, s.admin.get(s.paths[listReply], ""), io.Discard)
	v.write, v.page = v.write+milliseconds(written.Sub(began)), v.page+milliseconds(time.Since(written))
	trash, err := call[[]deletion.Trashed](ctx, s, http.MethodGet, "/trash", nil)
	return trash, errors.Join(writeErr, pageErr, err)
}
