package pod

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http/httputil"
	"syscall"

	"berth/internal/compute"
	"berth/internal/fault"
)

// A request is a line of JSON and then its body in HTTP's chunks, which leaves the
// end of the stream to mean that the caller has gone. A reply is a line of JSON
// and then its body as it is.

// Verb says what a [Request] is for.
type Verb string

// The verbs.
const (
	Seed      Verb = "seed"
	Read      Verb = "read"
	Write     Verb = "write"
	Measure   Verb = "measure"
	Exec      Verb = "exec"
	StopGroup Verb = "stop-group"
)

// Request travels on standard input, because the API server logs a command line.
type Request struct {
	Verb  Verb              `json:"verb"`
	Name  string            `json:"name,omitempty"`
	Limit int               `json:"limit,omitempty"`
	Args  []string          `json:"args,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	Group string            `json:"group,omitempty"`
}

// Send writes the request and its body, which may be nil.
func (r Request) Send(w io.Writer, body io.Reader) error {
	if err := json.NewEncoder(w).Encode(r); err != nil {
		return err
	}
	chunks := httputil.NewChunkedWriter(w)
	if body != nil {
		if _, err := io.Copy(chunks, body); err != nil {
			return err
		}
	}
	return chunks.Close()
}

func receive(stream *bufio.Reader) (r Request, body io.Reader, err error) {
	line, err := stream.ReadBytes('\n')
	if err != nil {
		return r, nil, err
	}
	err = json.Unmarshal(line, &r)
	return r, httputil.NewChunkedReader(stream), err
}

// Reply comes from where the Agent has a say, so it is bounded and only ever text.
type Reply struct {
	Code    string `json:"code,omitempty"`
	Failure string `json:"failure,omitempty"`
	Bytes   int64  `json:"bytes,omitempty"`
}

// codes are the errors that callers tell apart.
var codes = map[string]error{
	"missing": fs.ErrNotExist, "not-plain": compute.ErrNotPlainFile, "too-large": compute.ErrTooLarge,
	"full": fault.New(fault.DependencyUnavailable, "The Agent's volume is full. Free some space or enlarge its claim, then try again"),
}

func replyTo(err error) Reply {
	if err == nil {
		return Reply{}
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return Reply{Code: "full"}
	}
	for code, known := range codes {
		if errors.Is(err, known) {
			return Reply{Code: code}
		}
	}
	return Reply{Failure: err.Error()}
}

// Receive reads a reply, and passes its body on.
func Receive(stream io.Reader, body io.Writer) (r Reply, err error) {
	buffered := bufio.NewReader(stream)
	line, err := buffered.ReadSlice('\n')
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	if err == nil {
		_, err = buffered.WriteTo(body)
	}
	return r, err
}

// Err is the failure that the reply reports.
func (r Reply) Err() error {
	if r.Failure != "" {
		return fault.New(fault.DependencyUnavailable, "Berth could not do this in the Agent's Pod: %q", r.Failure)
	}
	return codes[r.Code]
}
