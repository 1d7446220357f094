package main

import (
	"context"
	"os"

	"berth/internal/compute/kubernetes/pod"
)

// podCommand is what the containers of an Agent's Pod run.
type podCommand struct {
	Role string `arg:"" enum:"run,idle,answer"`
}

func (c podCommand) Run(ctx context.Context) error {
	status, err := pod.Roles[c.Role](ctx)
	if err == nil {
		os.Exit(status)
	}
	return err
}
