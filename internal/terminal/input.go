package terminal

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/term"
)

// The ways in which [Terminal.Confirm] gets no consent.
var (
	ErrDeclined    = errors.New("Nothing was changed")
	ErrNobodyToAsk = errors.New("Nothing was changed, because there is no terminal to ask at. Add --yes to go ahead")
)

// Interactive reports whether someone types standard input.
func (t *Terminal) Interactive() bool { return t.keyboard != nil }

// Confirm asks a question, and returns nil for yes. It never waits on a pipe.
func (t *Terminal) Confirm(ctx context.Context, question string) error {
	if !t.Interactive() {
		return ErrNobodyToAsk
	}
	answer, err := t.Ask(ctx, line(question)+" [y/N] ")
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if answer = strings.ToLower(answer); answer != "y" && answer != "yes" {
		return ErrDeclined
	}
	return nil
}

// Ask reads one line, or returns [io.EOF] once the input has ended.
func (t *Terminal) Ask(ctx context.Context, prompt string) (string, error) {
	t.say(prompt)
	answer, err := await(ctx, func() (string, error) { return t.in.ReadString('\n') })
	if err != nil {
		t.say("\n")
	}
	return strings.TrimSpace(answer), err
}

// ReadAll reads standard input to its end, or one byte past limit.
func (t *Terminal) ReadAll(ctx context.Context, limit int) ([]byte, error) {
	return await(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(t.in, int64(limit)+1)) })
}

// ReadHidden is [Terminal.ReadAll], or at a terminal one line that is not shown.
func (t *Terminal) ReadHidden(ctx context.Context, prompt string, limit int) ([]byte, error) {
	if !t.Interactive() {
		return t.ReadAll(ctx, limit)
	}
	fd := int(t.keyboard.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	t.say(prompt)
	defer t.say("\n")
	typed, err := await(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	// After Ctrl-C the read is still going, with the echo off.
	return typed, errors.Join(err, term.Restore(fd, before))
}

// await gives up on a read when ctx ends, since the read itself cannot be ended.
func await[T any](ctx context.Context, read func() (T, error)) (value T, err error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case r := <-done:
		return r.value, r.err
	}
}
