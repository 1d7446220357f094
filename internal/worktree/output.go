package worktree

import (
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"berth/internal/checkout"
	"berth/internal/redact"
)

const (
	// maxScriptOutput is how many of a script's last bytes are kept.
	maxScriptOutput = 16 << 10
	// outputInterval merges what a talkative script prints into one signal.
	outputInterval = 200 * time.Millisecond
)

// scriptOutput keeps the end of what a script prints, and can be read meanwhile.
type scriptOutput struct {
	tail   checkout.Tail
	mask   atomic.Pointer[redact.Redactor]
	notify func()
	isDue  atomic.Bool
}

// open returns the writer for the script. Soon after each write, notify is called.
func (o *scriptOutput) open(mask *redact.Redactor, notify func()) *redact.Writer {
	o.mask.Store(mask)
	o.notify = notify
	return mask.Writer(o)
}

func (o *scriptOutput) Write(p []byte) (int, error) {
	n, err := o.tail.Write(p)
	if o.isDue.CompareAndSwap(false, true) {
		time.AfterFunc(outputInterval, func() {
			o.isDue.Store(false)
			o.notify()
		})
	}
	return n, err
}

// forTerminals matches colours, cursor moves and other control characters.
var forTerminals = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)

// String is the output as a terminal would have left it, without colours.
func (o *scriptOutput) String() string {
	mask := o.mask.Load()
	if mask == nil {
		return ""
	}
	// A Secret that was partly coloured is whole only now.
	plain := mask.String(forTerminals.ReplaceAllString(o.tail.String(), ""))
	lines := strings.Split(strings.TrimRight(plain, "\r\n"), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}
