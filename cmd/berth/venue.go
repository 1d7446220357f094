package main

import (
	"context"
	"errors"
	"fmt"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/installation"
)

// settle records where the server has its Agents, unless their files are somewhere else.
func settle(ctx context.Context, in *installation.Installation, venue installation.Venue) error {
	err := in.MoveTo(ctx, venue)
	if errors.Is(err, installation.ErrVenueInUse) {
		return fmt.Errorf("this Installation was served with “%s”, and %w. Serve it that way again. "+
			"To change to “%s”, first delete those Agents and empty the trash, or choose a new directory with --data",
			flagsFor(in.Venue), err, flagsFor(venue))
	}
	return err
}

func flagsFor(venue installation.Venue) string {
	flags := "--compute " + venue.Driver
	if venue.Namespace != "" {
		flags += " --kubernetes-namespace " + venue.Namespace
	}
	return flags
}

// locatorAt is the backup.Locators of the real drivers.
func locatorAt(venue installation.Venue) compute.Locator {
	if venue.Driver == onKubernetes {
		return nil
	}
	return local.Locations
}
