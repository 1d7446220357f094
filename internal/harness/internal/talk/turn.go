package talk

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"berth/internal/fault"
)

// What one turn may hand to Berth, which stores it.
const (
	MaxReplyBytes   = 256 << 10
	MaxToolCalls    = 500
	MaxLabelBytes   = 128
	MaxSummaryBytes = 200
)

// StopGrace is how long each step of stopping a turn may take.
const StopGrace = 10 * time.Second

// ErrRefused is in the chain of a runtime's answer to a request that it would not serve.
var ErrRefused = errors.New("refused")

// Lingering ends [StopGrace] after ctx does. Sending a message needs that, because
// an abort that overtook it would find nothing to stop.
func Lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(StopGrace, cancel) })
	return lingering, func() { stop(); cancel() }
}

// Explain turns whatever ended a turn into what its caller should see.
func Explain(ctx context.Context, err error) error {
	switch {
	case err == nil, fault.Is(err, fault.DependencyUnavailable):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrRefused):
		return Failure("The Agent did not accept the message. Try again, or deploy it again").Because(err)
	}
	return Failure("Berth lost contact with the Agent. Check that it is running, then try again").Because(err)
}

// Failure is a turn that gave no whole answer.
func Failure(message string) *fault.Error {
	return fault.New(fault.DependencyUnavailable, "%s", message)
}

// OneLine makes a label of text.
func OneLine(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return Clip(strings.Join(words, " "), limit)
}

// Clip keeps the whole characters among the first limit bytes of text.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:limit], ""))
}
