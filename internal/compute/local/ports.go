package local

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"

	"berth/internal/fault"
)

// Agents get ports below the range that the kernel hands out by itself. A
// runtime can take a minute to start listening, and in that time any outgoing
// connection could be given a port from that range.
const (
	firstPort = 12000
	portCount = 32768 - firstPort
)

// role tells apart the processes of an Agent, in the order in which they stop.
type role int

const (
	principal role = iota
	companion
)

// ports remembers which port is promised to which process.
type ports struct {
	mu       sync.Mutex
	promises map[holder]promise
}

type holder struct {
	agentID string
	role    role
}

// promise holds the UDP port of the same number. That tells every Berth on the
// machine that the TCP port is spoken for, though nothing listens on it yet.
type promise struct {
	port  int
	claim io.Closer
}

func newPorts() *ports { return &ports{promises: map[holder]promise{}} }

// of returns 0 for a holder that has no port.
func (p *ports) of(h holder) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.promises[h].port
}

// assign gives h a port that is free now: the one it has, if possible.
func (p *ports) assign(ctx context.Context, h holder) (int, error) {
	if previous := p.of(h); previous != 0 && !isListening(ctx, previous) {
		return previous, nil
	}
	offset := rand.IntN(portCount)
	for i := range portCount {
		port := firstPort + (offset+i)%portCount
		if isListening(ctx, port) {
			continue
		}
		if claim, err := new(net.ListenConfig).ListenPacket(ctx, "udp", loopback(port)); err == nil {
			p.release(h)
			p.keep(h, promise{port, claim})
			return port, nil
		}
	}
	return 0, fault.New(fault.DependencyUnavailable,
		"No port from %d to %d is free on 127.0.0.1. Delete some Agents or end other programs", firstPort, firstPort+portCount-1)
}

func (p *ports) keep(h holder, promised promise) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.promises[h] = promised
}

func (p *ports) release(h holder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if promised, ok := p.promises[h]; ok {
		_ = promised.claim.Close() // Nothing was ever sent on it.
		delete(p.promises, h)
	}
}

func isListening(ctx context.Context, port int) bool {
	conn, err := dial(ctx, port)
	return err == nil && conn.Close() == nil
}

func dial(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
