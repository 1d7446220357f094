package redact

import "io"

// Writer masks a stream, however its Secrets are split between writes. It holds
// back no more than the length of the longest Secret.
type Writer struct {
	redactor *Redactor
	out      io.Writer
	held     string
	covered  int // Bytes of held that a Mask already written stands for.
}

// Writer returns a Writer to out. Call [Writer.Flush] when the stream ends.
func (r *Redactor) Writer(out io.Writer) *Writer {
	return &Writer{redactor: r, out: out}
}

func (w *Writer) Write(p []byte) (int, error) {
	w.held += string(p)
	return len(p), w.release(w.redactor.settled(w.held))
}

// Flush writes what was held back.
func (w *Writer) Flush() error { return w.release(len(w.held)) }

func (w *Writer) release(end int) error {
	masked, overhang := w.redactor.mask(w.held, w.covered, end)
	w.held, w.covered = w.held[end:], overhang
	_, err := io.WriteString(w.out, masked)
	return err
}
