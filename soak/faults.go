package soak

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/stretchr/testify/require"
)

// fault is one kind of trouble.
type fault struct {
	name string
	// share is how often it is in each pass through the faults.
	share int
	// excusesFailure is set if a deploy may fail under it, and fillsDisk if so may a restart or a deletion.
	excusesFailure, fillsDisk bool
	// strike injects the fault and mends it. It reports whether the fault was felt before ctx ended.
	strike func(ctx context.Context, s *site, dice *rand.Rand) bool
}

var faults = []fault{
	{name: "kill -9", share: 3, strike: kill},
	{name: "kill -9, and again while it recovers", share: 1, strike: killTwice},
	{name: "kill -9 on a full disk", share: 1, strike: killOnFullDisk, excusesFailure: true, fillsDisk: true},
	{name: "full disk", share: 3, strike: fillDisk, excusesFailure: true, fillsDisk: true},
	{name: "slow provider", share: 1, strike: disturb(theProvider, slowly)},
	{name: "failing provider", share: 2, strike: disturb(theProvider, failing), excusesFailure: true},
	{name: "slow git host", share: 1, strike: disturb(theGitHost, slowly)},
	{name: "failing git host", share: 2, strike: disturb(theGitHost, failing), excusesFailure: true},
}

func shuffledFaults(dice *rand.Rand) (deck []fault) {
	for _, f := range faults {
		for range f.share {
			deck = append(deck, f)
		}
	}
	dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

func kill(_ context.Context, s *site, _ *rand.Rand) bool {
	s.server.Load().kill()
	s.start()
	return true
}

func killTwice(ctx context.Context, s *site, dice *rand.Rand) bool {
	kill(ctx, s, dice)
	linger(dice, 150*time.Millisecond)
	return kill(ctx, s, dice)
}

func fillDisk(ctx context.Context, s *site, dice *rand.Rand) bool {
	felt := s.fill(dice)
	defer func() { require.NoError(s.t, s.disk.free()) }()
	return endure(ctx, felt, dice)
}

// killOnFullDisk has Berth start on that disk too. It may refuse, until there is room.
func killOnFullDisk(ctx context.Context, s *site, dice *rand.Rand) bool {
	wasFelt := endure(ctx, s.fill(dice), dice)
	s.server.Load().kill()
	s.launch()
	isUp := s.awaitServer()
	linger(dice, 100*time.Millisecond)
	require.NoError(s.t, s.disk.free())
	if !isUp {
		s.start()
	}
	return wasFelt
}

func theProvider(s *site) *upstream { return s.provider }
func theGitHost(s *site) *upstream  { return s.gitHost }

func disturb(which func(*site) *upstream, how func(*rand.Rand) trouble) func(context.Context, *site, *rand.Rand) bool {
	return func(ctx context.Context, s *site, dice *rand.Rand) bool {
		felt, mend := which(s).disturb(how(dice))
		defer mend()
		return endure(ctx, felt, dice)
	}
}

// endure keeps a fault until it has been felt, and a little longer.
func endure(ctx context.Context, felt <-chan struct{}, dice *rand.Rand) bool {
	select {
	case <-felt:
		linger(dice, 100*time.Millisecond)
		return true
	case <-ctx.Done():
		return false
	}
}
