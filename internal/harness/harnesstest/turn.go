package harnesstest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"berth/internal/fault"
	"berth/internal/harness"
)

// Messages with a special meaning. Any other is answered with [ReplyTo].
const (
	// Crash prints [CrashLine] and exits with [CrashStatus].
	Crash = "/crash"
	// Hang replies [HangReply], waits for the turn to be stopped and then
	// prints [HangStoppedLine].
	Hang = "/hang"
	// PrintKey writes "model key: <key>" to the log, then replies as usual.
	PrintKey = "/print-key"
	// SayKey replies "model key: <key>", with the key split between events.
	SayKey = "/say-key"
	// CallTool reports a tool call named [ToolName] as running and as done,
	// then replies as usual.
	CallTool = "/call-tool"
	// Fail ends the turn in a fault that says [FailureMessage].
	Fail = "/fail"

	askApproval = "/ask-approval "
	showFile    = "/show-file "
	showEnv     = "/show-env "
)

// What the special messages produce.
const (
	HangReply       = "Thinking"
	HangStoppedLine = "stand-in stopped a turn"
	ToolName        = "exec"
	ApprovedReply   = "The call was approved"
	RefusedReply    = "The call was refused"
	FailureMessage  = "The provider refused this turn"
)

// AskApproval is a message that asks for approval of a call of [ToolName], and
// replies [ApprovedReply] or [RefusedReply]. Either argument may be empty.
func AskApproval(pluginID, summary string) string { return askApproval + pluginID + "|" + summary }

// ShowFile is a message whose reply is the text of the file at path, which is
// absolute or in the workspace. The turn fails if the file cannot be read.
func ShowFile(path string) string { return showFile + path }

// ShowEnv is a message whose reply is "<name>=<value>" from the environment.
func ShowEnv(name string) string { return showEnv + name }

// ReplyTo is the whole reply to an ordinary message.
func ReplyTo(message string) string { return "You said: " + message }

// frame is one line of the stand-in's answer.
type frame struct {
	Event   *harness.Event `json:",omitempty"`
	Failure string         `json:",omitempty"`
	Done    bool           `json:",omitempty"`
}

// Converse implements [harness.Harness].
func (*Harness) Converse(ctx context.Context, to harness.Endpoint, turn harness.Turn, emit func(harness.Event)) error {
	if asked, ok := strings.CutPrefix(turn.Message, askApproval); ok {
		return askFor(ctx, turn, asked, emit)
	}
	body, err := json.Marshal(turn.Message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://stand-in"+turnPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+to.Token)
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return to.Dial(ctx) },
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return brokenOff(ctx, err)
	}
	defer response.Body.Close()

	for frames := json.NewDecoder(response.Body); ; {
		var next frame
		switch err := frames.Decode(&next); {
		case err != nil:
			return brokenOff(ctx, err)
		case next.Failure != "":
			return fault.New(fault.DependencyUnavailable, "%s", next.Failure)
		case next.Done:
			return nil
		}
		emit(*next.Event)
	}
}

func askFor(ctx context.Context, turn harness.Turn, asked string, emit func(harness.Event)) error {
	pluginID, summary, _ := strings.Cut(asked, "|")
	reply := RefusedReply
	if turn.Approve(ctx, harness.Request{PluginID: pluginID, Tool: ToolName, Summary: summary}) {
		reply = ApprovedReply
	}
	emit(harness.Event{Reply: reply})
	return ctx.Err()
}

func brokenOff(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.New(fault.DependencyUnavailable, "The Agent stopped answering").Because(err)
}

// answerTurn is the stand-in's side of [Harness.Converse].
func answerTurn(w http.ResponseWriter, r *http.Request) {
	out := answer{w}
	var message string
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
		out.send(frame{Failure: err.Error()})
		return
	}
	if r.Header.Get("Authorization") != "Bearer "+os.Getenv(tokenVariable) {
		out.send(frame{Failure: "The runtime rejected Berth's token"})
		return
	}
	failure := out.respond(r.Context(), message)
	out.send(frame{Failure: failure, Done: true})
}

type answer struct{ w http.ResponseWriter }

func (a answer) respond(ctx context.Context, message string) (failure string) {
	keyLine := "model key: " + os.Getenv(modelKeyVariable)
	reply := ReplyTo(message)
	switch message {
	case Crash:
		exit(CrashStatus, CrashLine)
	case Fail:
		return FailureMessage
	case Hang:
		a.emit(harness.Event{Reply: HangReply})
		<-ctx.Done()
		fmt.Println(HangStoppedLine)
		return ""
	case PrintKey:
		fmt.Println(keyLine)
	case SayKey:
		reply = keyLine
	case CallTool:
		for _, state := range []harness.ToolState{harness.ToolRunning, harness.ToolDone} {
			a.emit(harness.Event{Tool: &harness.ToolCall{ID: "call-1", Name: ToolName, State: state, Summary: "ls"}})
		}
	}
	if name, ok := strings.CutPrefix(message, showEnv); ok {
		reply = name + "=" + os.Getenv(name)
	}
	if path, ok := strings.CutPrefix(message, showFile); ok {
		text, err := os.ReadFile(path)
		if err != nil {
			return "The Agent cannot read " + path
		}
		reply = string(text)
	}
	a.stream(reply)
	return ""
}

// stream sends the first half of reply, then all but its last character, then
// the whole, so that a value at its end is always seen unfinished.
func (a answer) stream(reply string) {
	characters := []rune(reply)
	for _, length := range []int{len(characters) / 2, len(characters) - 1, len(characters)} {
		if length > 0 {
			a.emit(harness.Event{Reply: string(characters[:length])})
		}
	}
}

func (a answer) emit(event harness.Event) { a.send(frame{Event: &event}) }

// send ignores errors, which only mean that Berth has hung up.
func (a answer) send(next frame) {
	_ = json.NewEncoder(a.w).Encode(next)
	_ = http.NewResponseController(a.w).Flush()
}
