package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"

	"berth/internal/app"
	"berth/internal/installation"
	"berth/web"
)

// withScratchBerth serves a new Installation on loopback while use runs.
func (m thisMachine) withScratchBerth(ctx context.Context, log *slog.Logger, use func(*app.App) error) (err error) {
	dir, err := os.MkdirTemp("", "berth-self-test")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	in, err := installation.Open(ctx, dir, "")
	if err != nil {
		return err
	}
	defer in.Close()
	scratch := serveCommand{cacheFlags: m.cacheFlags, Listen: "127.0.0.1:0", computeFlags: computeFlags{Isolation: m.isolation}, Dedicated: true}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", scratch.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	self := listener.Addr().(*net.TCPAddr).AddrPort()
	address := &url.URL{Scheme: "http", Host: self.String()}
	berth, err := scratch.assemble(ctx, in, self, address, log)
	if err != nil {
		return err
	}
	server, err := web.New(berth, address)
	if err != nil {
		return err
	}
	if err := berth.Start(ctx); err != nil {
		return err
	}

	serving, stopServing := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- server.Serve(serving, listener) }()
	err = use(berth)
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	err = errors.Join(err, berth.Stop(stopping))
	stopServing()
	return errors.Join(err, <-served)
}
