package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// memory is the server's resident megabytes.
func (s *server) memory(ctx context.Context) (float64, error) {
	output, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(s.process.Process.Pid)).Output()
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	return kib * 1024 / 1e6, err
}

// memoryDuring returns the server's memory before work, and the most that is seen while it runs.
func (s *server) memoryDuring(ctx context.Context, interval time.Duration, work func() error) (before, peak float64, err error) {
	if before, err = s.memory(ctx); err != nil {
		return 0, 0, err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		now, err := s.memory(ctx)
		if peak = max(peak, now); err != nil {
			return 0, 0, errors.Join(err, <-done)
		}
		select {
		case err := <-done:
			last, lastErr := s.memory(ctx)
			return before, max(peak, last), errors.Join(err, lastErr)
		case <-time.After(interval):
		}
	}
}

// memoryEvery samples the server's memory count times.
func (s *server) memoryEvery(ctx context.Context, interval time.Duration, count int) (megabytes []float64, err error) {
	megabytes = make([]float64, count)
	for n, tick := 0, time.Tick(interval); n < count && err == nil; n++ {
		<-tick
		megabytes[n], err = s.memory(ctx)
	}
	return megabytes, err
}

// memoryBeneath is that of a process's descendants.
func memoryBeneath(ctx context.Context, root int) (float64, error) {
	return memoryOf(ctx, func(_, parent int) bool { return parent == root })
}

// memoryOf adds up the resident megabytes of the chosen processes and their descendants.
func memoryOf(ctx context.Context, chosen func(pid, parent int) bool) (megabytes float64, err error) {
	table, err := exec.CommandContext(ctx, "ps", "-A", "-o", "pid=,ppid=,rss=").Output()
	if err != nil {
		return 0, err
	}
	parents, kibibytes := map[int]int{}, map[int]int{}
	for line := range strings.Lines(string(table)) {
		var pid, parent, resident int
		if _, err := fmt.Sscan(line, &pid, &parent, &resident); err != nil {
			return 0, err
		}
		parents[pid], kibibytes[pid] = parent, resident
	}
	for pid, resident := range kibibytes {
		for pid != 0 && !chosen(pid, parents[pid]) {
			pid = parents[pid]
		}
		if pid != 0 {
			megabytes += float64(resident) * 1024 / 1e6
		}
	}
	return megabytes, nil
}
