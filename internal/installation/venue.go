package installation

import (
	"context"
	"errors"

	"berth/internal/db"
)

// Venue is where an Installation's Agents run and keep their files.
type Venue struct {
	// Driver names the Compute Driver.
	Driver string
	// Namespace is empty for a driver that has none.
	Namespace string
}

// LocalDriver is that of an Installation which has never had another.
const LocalDriver = "local"

// venueFormat is the first data format that records a Venue.
const venueFormat = 15

// ErrVenueInUse refuses a move that would leave files behind.
var ErrVenueInUse = errors.New("Agents that have been deployed, or are in the trash, have their files there")

// MoveTo sets Venue for this and later openings, or fails with [ErrVenueInUse].
func (in *Installation) MoveTo(ctx context.Context, venue Venue) error {
	if venue == in.Venue {
		return nil
	}
	err := in.DB.Write(ctx, func(ctx context.Context) error {
		// Even a deploy that failed may have made storage.
		inUse, err := db.Get(ctx, in.DB, nil, db.Column[bool], `SELECT EXISTS (SELECT 1 FROM revisions) OR EXISTS (SELECT 1 FROM trash)`)
		if err != nil {
			return err
		}
		if inUse {
			return ErrVenueInUse
		}
		return in.DB.Exec(ctx, `UPDATE installation SET compute_driver = ?, compute_namespace = ?`, venue.Driver, venue.Namespace)
	})
	if err == nil {
		in.Venue = venue
	}
	return err
}

func (in *Installation) readVenue(ctx context.Context) (Venue, error) {
	return db.Get(ctx, in.DB, nil, func(row db.Row) (v Venue, err error) {
		err = row.Scan(&v.Driver, &v.Namespace)
		return v, err
	}, `SELECT compute_driver, compute_namespace FROM installation`)
}
