package db

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
)

type txKey struct{}

type transaction struct {
	*sql.Tx
	pool        *pool
	statements  sync.Map
	afterCommit []func()
	afterwards  []func(context.Context)
}

// Write runs fn in a transaction, or in the caller's if ctx has one. Nothing
// else can write meanwhile, so fn must not wait on the network. Only the
// outermost Write rolls back: return a nested one's error unless it changed nothing.
func (d *DB) Write(ctx context.Context, fn func(context.Context) error) error {
	if current(ctx) != nil {
		return fn(ctx)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// Once begun, a transaction ends by its own outcome, not by a client leaving.
	ctx = context.WithoutCancel(ctx)
	tx, err := d.writer.begin(ctx)
	if err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	defer func() {
		_ = tx.Rollback() // Does nothing after a commit.
		for _, run := range tx.afterwards {
			run(ctx)
		}
	}()
	if err := fn(context.WithValue(ctx, txKey{}, tx)); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	for _, run := range tx.afterCommit {
		run()
	}
	return nil
}

// AfterCommit runs fn once ctx's transaction has committed, or now if ctx has none.
func AfterCommit(ctx context.Context, fn func()) {
	if tx := current(ctx); tx != nil {
		tx.afterCommit = append(tx.afterCommit, fn)
		return
	}
	fn()
}

// Afterwards runs fn outside ctx's transaction once that has ended either way,
// or now if ctx has none. It suits a record that must survive a rollback.
func Afterwards(ctx context.Context, fn func(context.Context)) {
	if tx := current(ctx); tx != nil {
		tx.afterwards = append(tx.afterwards, fn)
		return
	}
	fn(context.WithoutCancel(ctx))
}

// Tx returns the transaction of a context that came from [DB.Write].
func Tx(ctx context.Context) *sql.Tx { return current(ctx).Tx }

func current(ctx context.Context) *transaction {
	tx, _ := ctx.Value(txKey{}).(*transaction)
	return tx
}
