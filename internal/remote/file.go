package remote

import (
	"bytes"
	"context"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"berth/internal/fault"
)

// standardInput stands for it in a file's place.
const standardInput = "-"

func fileLabel(path string) string {
	if path == standardInput {
		return "standard input"
	}
	return path
}

// readFile returns text of up to limit bytes. It is UTF-8, unless a byte-order
// mark says UTF-16, which is what PowerShell's > writes.
func (s *Session) readFile(ctx context.Context, path string, limit int) (string, error) {
	content, err := s.readBytes(ctx, path, limit)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fault.Invalid("", "The file cannot be read: %v", err)
	case len(content) > limit:
		return "", fault.New(fault.PayloadTooLarge, "%s: A file must be %d MiB or smaller", fileLabel(path), limit>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	if err != nil {
		return "", err
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.ContainsRune(line, 0) {
			return "", fault.Invalid("", "%s:%d: This line is not UTF-8 text. Save the file as UTF-8", fileLabel(path), number)
		}
	}
	return string(text), nil
}

func (s *Session) readBytes(ctx context.Context, path string, limit int) ([]byte, error) {
	if path == standardInput {
		return s.ReadAll(ctx, limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)+1))
}
