// Package faulttest checks refusals in tests.
package faulttest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/fault"
)

// Require stops the test unless err has the given code and, if paths are given,
// concerns exactly those fields. It returns the message that a person would see.
func Require(tb testing.TB, err error, code fault.Code, paths ...string) string {
	tb.Helper()
	require.Error(tb, err)
	shown := fault.From(err)
	require.Equal(tb, code, shown.Code, "%v", err)
	if len(paths) > 0 {
		var named []string
		for _, problem := range shown.Problems() {
			named = append(named, problem.Path)
		}
		require.Equal(tb, paths, named, "%v", err)
	}
	return shown.Message
}
