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
)

// throttle limits failed sign-ins by account and by address. It knows nothing
// of which accounts exist. The zero value is ready.
type throttle struct {
	mu         sync.Mutex
	allowances map[string]*rate.Limiter
	sweptAt    time.Time
}

// attempt charges for a sign-in before it is checked, so that parallel guesses
// count too. Calling refund gives the attempt back.
func (t *throttle) attempt(emailKey, address string) (refund func(), allowed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	t.sweep(now)
	// The address goes first, so that a blocked one cannot fill the map with emails.
	byAddress := t.allowance("address "+address, attemptsPerAddress)
	if byAddress.TokensAt(now) < 1 {
		return nil, false
	}
	byEmail := t.allowance("email "+emailKey, attemptsPerEmail)
	if byEmail.TokensAt(now) < 1 {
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
	t.allowances[key] = rate.NewLimiter(rate.Every(recovery/time.Duration(attempts)), attempts)
	return t.allowances[key]
}

// sweep now and then forgets the allowances that have filled again.
func (t *throttle) sweep(now time.Time) {
	if now.Sub(t.sweptAt) < recovery {
		return
	}
	t.sweptAt = now
	maps.DeleteFunc(t.allowances, func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
}
