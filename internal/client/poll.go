package client

import (
	"context"
	"time"
)

const (
	firstPause   = 25 * time.Millisecond
	longestPause = 500 * time.Millisecond
	// patience is how long a server may be away, which is enough for a restart.
	patience = 30 * time.Second
)

// Poll calls look until it is done or fails. Berth resumes its work after a
// restart, so a short outage is no failure.
func Poll(ctx context.Context, look func() (done bool, err error)) error {
	answered := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		switch done, err := look(); {
		case err == nil && done:
			return nil
		case err == nil:
			answered = time.Now()
		case !IsOutage(err) || time.Since(answered) > patience:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
