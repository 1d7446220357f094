package db

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"sync"
)

// pool keeps each statement prepared: parsing costs more than running most.
type pool struct {
	*sql.DB
	statements sync.Map
	// wanted has the queries that a transaction met first. It could not prepare
	// them for the pool, whose only connection it held.
	wanted sync.Map
}

func openPool(path, options string, size int) (*pool, error) {
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: commonOptions + "&" + options}
	conns, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	conns.SetMaxOpenConns(size)
	conns.SetMaxIdleConns(size)
	return &pool{DB: conns}, nil
}

// prepared returns the statement in ctx's transaction, or else in the pool.
func (p *pool) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if tx := current(ctx); tx != nil {
		return tx.prepared(context.WithoutCancel(ctx), query)
	}
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	fresh, err := p.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if known, raced := p.statements.LoadOrStore(query, fresh); raced {
		return known.(*sql.Stmt), fresh.Close()
	}
	return fresh, nil
}

func (p *pool) begin(ctx context.Context) (*transaction, error) {
	for query := range p.wanted.Range {
		p.wanted.Delete(query)
		_, _ = p.prepared(ctx, query.(string)) // Its next use reports a failure.
	}
	begun, err := p.BeginTx(ctx, nil)
	return &transaction{Tx: begun, pool: p}, err
}

func (tx *transaction) prepared(ctx context.Context, query string) (statement *sql.Stmt, err error) {
	if used, ok := tx.statements.Load(query); ok {
		return used.(*sql.Stmt), nil
	}
	if known, ok := tx.pool.statements.Load(query); ok {
		statement = tx.StmtContext(ctx, known.(*sql.Stmt))
	} else if statement, err = tx.PrepareContext(ctx, query); err != nil {
		return nil, err
	} else {
		tx.pool.wanted.Store(query, nil)
	}
	tx.statements.Store(query, statement)
	return statement, nil
}
