package access

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALongRequestEndsAtAWithdrawalOrSoonAfterAnExpiry(t *testing.T) {
	t.Parallel()
	errGone := errors.New("gone")
	for signalled, delay := range map[bool]time.Duration{true: 0, false: RecheckInterval} {
		synctest.Test(t, func(t *testing.T) {
			var control Control
			credential, withdraw := context.WithCancelCause(t.Context())
			ctx, stop := control.While(t.Context(), func(context.Context) error { return context.Cause(credential) })
			defer stop()
			synctest.Wait()
			began := time.Now()

			withdraw(errGone)
			if signalled {
				control.withdrawals.Notify("")
			}

			<-ctx.Done()
			assert.Equal(t, errGone, context.Cause(ctx))
			assert.Equal(t, delay, time.Since(began))
		})
	}
}
