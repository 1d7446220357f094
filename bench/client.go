package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	rounds      = 7
	roundLength = 1500 * time.Millisecond
	connections = 32
	samples     = 300
)

// connection sends ready-made requests. It shares the cores with the server, so
// it does as little as it can: net/http's client would flatter every ratio.
type connection struct {
	net.Conn
	replies *bufio.Reader
}

func connect(ctx context.Context, address string) (connection, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return connection{conn, bufio.NewReaderSize(conn, 64<<10)}, err
}

// exchange copies the reply's body to w, and fails unless the status is a success.
func (c connection) exchange(request []byte, w io.Writer) error {
	_, err := c.exchangeForHeader(request, w)
	return err
}

func (c connection) exchangeForHeader(request []byte, w io.Writer) (http.Header, error) {
	reply, err := c.send(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if _, err := io.Copy(w, reply.Body); err != nil || reply.StatusCode < http.StatusMultipleChoices {
		return reply.Header, err
	}
	return nil, fmt.Errorf("%.60q was answered with %s", request, reply.Status)
}

func (c connection) send(request []byte) (*http.Response, error) {
	if _, err := c.Write(request); err != nil {
		return nil, err
	}
	return http.ReadResponse(c.replies, nil)
}

func fetch(ctx context.Context, address string, request []byte, w io.Writer) error {
	conn, err := connect(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.exchange(request, w)
}

// throughput returns the requests per second of one round.
func throughput(ctx context.Context, address string, request []byte) (float64, error) {
	var (
		clients errgroup.Group
		served  atomic.Int64
	)
	began := time.Now()
	for range connections {
		clients.Go(func() error {
			conn, err := connect(ctx, address)
			if err != nil {
				return err
			}
			defer conn.Close()
			for ; err == nil && time.Since(began) < roundLength; served.Add(1) {
				err = conn.exchange(request, io.Discard)
			}
			return err
		})
	}
	err := clients.Wait()
	return float64(served.Load()) / time.Since(began).Seconds(), err
}

// latency returns the median milliseconds of requests sent one after another.
func latency(ctx context.Context, address string, request func(n int) []byte) (float64, error) {
	conn, err := connect(ctx, address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	took := make([]float64, samples)
	for n := range took {
		next, began := request(n), time.Now()
		if err := conn.exchange(next, io.Discard); err != nil {
			return 0, err
		}
		took[n] = milliseconds(time.Since(began))
	}
	return median(took), nil
}

// interleave takes turns, so that whatever else the machine does hits both
// sides alike, and returns each side's median.
func interleave[Side comparable](turns int, measure func(Side) (float64, error), berth, baseline Side) (ours, theirs float64, err error) {
	figures := map[Side][]float64{}
	for range turns {
		for _, side := range []Side{berth, baseline} {
			figure, err := measure(side)
			if err != nil {
				return 0, 0, err
			}
			figures[side] = append(figures[side], figure)
		}
	}
	return median(figures[berth]), median(figures[baseline]), nil
}

func median(figures []float64) float64 { return percentile(figures, 50) }

func percentile(figures []float64, percent int) float64 {
	return slices.Sorted(slices.Values(figures))[len(figures)*percent/100]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
