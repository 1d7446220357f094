package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"golang.org/x/sync/errgroup"

	"berth/static"
	"berth/templates/ui"
	"berth/web/console"
)

const (
	// settleTime lets a new server finish what it does in the background.
	settleTime     = 5 * time.Second
	savesPerSecond = 50
)

// startTime also leaves both servers running for the measurements after it.
func (r *rig) startTime(ctx context.Context) (result, error) {
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) {
		r.stopServers()
		return s.restart(ctx)
	}, r.berth, r.bare)
	if err == nil {
		_, err = r.berth.restart(ctx)
	}
	return result{"Start to first page", "ms", ours, theirs, "at most 500 ms", ours <= 500}, err
}

func (r *rig) idleMemory(ctx context.Context) (result, error) {
	time.Sleep(settleTime)
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) {
		return s.memory(ctx)
	}, r.berth, r.bare)
	return result{"Idle memory, 10,000 Agents", "MB", ours, theirs, "at most 80 MB", ours <= 80}, err
}

// pageWeight counts every asset of the console, since the form uses them all.
// Its baseline is the same files uncompressed.
func (r *rig) pageWeight(ctx context.Context) (result, error) {
	paths := []string{r.berth.paths[formReply]}
	err := fs.WalkDir(static.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Ext(name) != ".LICENSE" {
			paths = append(paths, ui.Links{Root: console.Path}.Asset(name))
		}
		return err
	})
	var compressed, plain bytes.Buffer
	for _, asset := range paths {
		err = errors.Join(err,
			fetch(ctx, r.berth.address, r.berth.admin.get(asset, "Accept-Encoding: gzip\r\n"), &compressed),
			fetch(ctx, r.berth.address, r.berth.admin.get(asset, ""), &plain))
	}
	ours := float64(compressed.Len()) / 1000
	return result{"First load of the form", "KB", ours, float64(plain.Len()) / 1000, "at most 100 KB", ours <= 100}, err
}

func (r *rig) formPage(ctx context.Context) (result, error) {
	return r.page(ctx, "Create Agent page", formReply)
}

func (r *rig) listPage(ctx context.Context) (result, error) {
	return r.page(ctx, "Agent list", listReply)
}

func (r *rig) page(ctx context.Context, what, reply string) (result, error) {
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) {
		return throughput(ctx, s.address, s.admin.get(s.paths[reply], ""))
	}, r.berth, r.bare)
	return result{what, "req/s", ours, theirs, "at least 0.15×", ours >= 0.15*theirs}, err
}

// listPageAmidWrites has no budget. It shows the list when each commit keeps
// taking away the query results that pages share.
func (r *rig) listPageAmidWrites(ctx context.Context) (result, error) {
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) {
		typing, stop := context.WithCancel(ctx)
		var typist errgroup.Group
		typist.Go(func() (err error) {
			for n, tick := 0, time.Tick(time.Second/savesPerSecond); err == nil && typing.Err() == nil; n++ {
				err = fetch(ctx, s.address, s.keystroke(n), io.Discard)
				<-tick
			}
			return err
		})
		rate, err := throughput(ctx, s.address, s.admin.get(s.paths[listReply], ""))
		stop()
		return rate, errors.Join(err, typist.Wait())
	}, r.berth, r.bare)
	return result{what: "Agent list, amid 50 saves a second", unit: "req/s", berth: ours, baseline: theirs}, err
}

func (r *rig) partial(ctx context.Context) (result, error) {
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) {
		return latency(ctx, s.address, func(n int) []byte { return s.keystroke(n + 1) })
	}, r.berth, r.bare)
	return result{"Form partial, with its write", "ms", ours, theirs, "at most 5×", ours <= 5*theirs}, err
}
