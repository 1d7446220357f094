package account

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	attemptsPerEmail = 5
	// Many people can share an address, behind a proxy or an office's router.
	attemptsPerAddress = 50
	// recovery is how long an exhausted allowance takes to fill again.
	recovery = 5 * time.Minute
	// sweepAt is how many allowances are kept before full ones are dropped.
	sweepAt = 10_000
)

// throttle limits failed sign-ins by account and by address. It knows nothing
// of which accounts exist. The zero value is ready.
type throttle struct {
	mu         sync.Mutex
	allowances map[string]*rate.Limiter
}

// attempt charges for a sign-in before it is checked, so that parallel guesses
// count too. Calling refund gives the attempt back.
func (t *throttle) attempt(emailKey, address string) (refund func(), allowed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	byEmail, byAddress := t.allowance("email "+emailKey, attemptsPerEmail), t.allowance("address "+address, attemptsPerAddress)
	if byEmail.TokensAt(now) < 1 || byAddress.TokensAt(now) < 1 {
		return nil, false
	}
	charges := []*rate.Reservation{byEmail.ReserveN(now, 1), byAddress.ReserveN(now, 1)}
	return func() {
		for _, charge := range charges {
			charge.CancelAt(now)
		}
	}, true
}

func (t *throttle) allowance(key string, attempts int) *rate.Limiter {
	if known := t.allowances[key]; known != nil {
		return known
	}
	if t.allowances == nil {
		t.allowances = map[string]*rate.Limiter{}
	}
	if len(t.allowances) >= sweepAt {
		maps.DeleteFunc(t.allowances, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= float64(l.Burst()) })
	}
	t.allowances[key] = rate.NewLimiter(rate.Every(recovery/time.Duration(attempts)), attempts)
	return t.allowances[key]
}
