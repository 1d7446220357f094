package agent

import (
	"context"

	"berth/internal/db"
)

// Census counts the Agents of every Namespace by status, and has every status.
// It is part of an operation that has authorized already.
func (s *Service) Census(ctx context.Context) (map[Status]int, error) {
	counts := map[Status]int{}
	for status := range statusLabels {
		counts[status] = 0
	}
	_, err := db.All(ctx, s.DB, func(row db.Row) (struct{}, error) {
		a, err := s.scan(row)
		counts[a.Runtime.Status]++
		return struct{}{}, err
	}, selectAgents)
	return counts, err
}
