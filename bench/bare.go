package main

import (
	"context"
	"database/sql"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/labstack/echo/v4"
)

// The replies that the baseline repeats, each a file and a route of that name.
const (
	formReply    = "form"
	listReply    = "list"
	partialReply = "partial"
)

// serveBare is the least that an Echo server could do to send Berth's bytes. For
// the partial it also stores the request, as durably as Berth does.
func serveBare(dir, address string) error {
	database, err := sql.Open("sqlite", "file:"+filepath.Join(dir, "bare.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	database.SetMaxOpenConns(1)
	if _, err := database.ExecContext(context.Background(), `CREATE TABLE IF NOT EXISTS drafts (id INTEGER PRIMARY KEY, body BLOB)`); err != nil {
		return err
	}
	write, err := database.PrepareContext(context.Background(), `INSERT INTO drafts VALUES (1, ?1) ON CONFLICT DO UPDATE SET body = ?1`)
	if err != nil {
		return err
	}

	e := echo.New()
	e.HideBanner, e.HidePort = true, true
	for _, name := range []string{formReply, listReply, partialReply} {
		reply, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		send := func(c echo.Context) error {
			c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(reply)))
			return c.HTMLBlob(http.StatusOK, reply)
		}
		e.GET("/"+name, send)
		e.POST("/"+name, func(c echo.Context) error {
			body, err := io.ReadAll(c.Request().Body)
			if err == nil {
				_, err = write.ExecContext(context.Background(), body)
			}
			if err != nil {
				return err
			}
			return send(c)
		})
	}
	return e.Start(address)
}
