package local

import (
	"context"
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

// ports remembers which port is promised to which Agent.
type ports struct {
	mu      sync.Mutex
	byAgent map[string]int
	taken   map[int]bool
}

func newPorts() *ports { return &ports{byAgent: map[string]int{}, taken: map[int]bool{}} }

// of returns 0 for an Agent that has no port.
func (p *ports) of(agentID string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byAgent[agentID]
}

// assign gives the Agent a port that is free now: the one it has, if possible.
func (p *ports) assign(ctx context.Context, agentID string) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	previous := p.byAgent[agentID]
	if previous != 0 && canListen(ctx, previous) {
		return previous, nil
	}
	// A random start keeps two Berths on one machine out of each other's way.
	offset := rand.IntN(portCount)
	for i := range portCount {
		port := firstPort + (offset+i)%portCount
		if !p.taken[port] && canListen(ctx, port) {
			delete(p.taken, previous)
			p.byAgent[agentID], p.taken[port] = port, true
			return port, nil
		}
	}
	return 0, fault.New(fault.DependencyUnavailable,
		"No port from %d to %d is free on 127.0.0.1. Delete some Agents or end other programs", firstPort, firstPort+portCount-1)
}

func (p *ports) release(agentID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.taken, p.byAgent[agentID])
	delete(p.byAgent, agentID)
}

func canListen(ctx context.Context, port int) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(port))
	return err == nil && listener.Close() == nil
}

func isListening(ctx context.Context, port int) bool {
	conn, err := dial(ctx, port)
	return err == nil && conn.Close() == nil
}

func dial(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
