// Package terminal is how commands talk with whoever runs them. Results go to
// standard output, and progress and questions to standard error.
//
// Most of what is shown was written by others: names, logs, an Agent's answers.
// So the streams are private, and every method cleans what it writes.
package terminal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Terminal is a command's three streams, which need not be a terminal's.
type Terminal struct {
	in       *bufio.Reader
	out, log io.Writer
	// keyboard is standard input, if someone types it.
	keyboard *os.File
	step     string
	err      error
}

// New returns the Terminal of the given standard input, output and error.
func New(in io.Reader, out, log io.Writer) *Terminal {
	t := &Terminal{in: bufio.NewReader(in), out: out, log: log}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		t.keyboard = file
	}
	return t
}

// Err is the first failure to write a result, such as to a full disk.
func (t *Terminal) Err() error { return t.err }

// Print writes a result as it is, with no line end.
func (t *Terminal) Print(text string) {
	if t.err == nil {
		_, t.err = io.WriteString(t.out, Clean(text))
	}
}

// Linef writes a line of a result.
func (t *Terminal) Linef(format string, args ...any) { t.Print(fmt.Sprintf(format, args...) + "\n") }

// Notef writes a line for the person, which is no part of the result.
func (t *Terminal) Notef(format string, args ...any) { t.say(fmt.Sprintf(format, args...) + "\n") }

// Step notes what long work is doing now, unless that was the last thing noted.
func (t *Terminal) Step(step string) {
	if step != "" && step != t.step {
		t.Notef("  %s…", line(step))
		t.step = step
	}
}

func (t *Terminal) say(text string) {
	_, _ = io.WriteString(t.log, Clean(text)) // There is nowhere left to report this.
}

// JSON writes a result for programs.
func (t *Terminal) JSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	t.Print(EscapeJSON(text.String()))
	return t.err
}

// Table writes rows in columns, by the width that their characters take on screen.
func (t *Terminal) Table(rows [][]string) {
	const gap = 2
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], 1, uniseg.StringWidth(line(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var padding string
		for i, cell := range row {
			cell = cmp.Or(line(cell), "-")
			text.WriteString(padding + cell)
			padding = strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+gap)
		}
		text.WriteByte('\n')
	}
	t.Print(text.String())
}

// Fields writes pairs of a label and a value, and leaves out those with no value.
func (t *Terminal) Fields(pairs ...string) {
	var rows [][]string
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, []string{pairs[i] + ":", pairs[i+1]})
		}
	}
	t.Table(rows)
}
