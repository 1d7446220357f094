package remote_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/live"
	"berth/internal/remote"
	"berth/internal/terminal"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// site is a served Berth. The commands find it through the environment, so these
// tests do not run in parallel.
type site struct {
	*webtest.Site
	t      *testing.T
	driver *apptest.Interceptor
	key    string
}

func serve(t *testing.T, adjustments ...func(*webtest.Options)) site {
	t.Helper()
	s := site{t: t, driver: new(apptest.Interceptor)}
	options := webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) {
		parts.LookTimeout = time.Hour // No outcome depends on how busy the machine is.
		s.driver.Install(parts)
	}}}
	for _, adjust := range adjustments {
		adjust(&options)
	}
	s.Site = webtest.New(t, options)
	return s.as(s.Admin)
}

func (s site) as(actor access.Actor) site {
	s.key = s.APIKey(actor)
	return s
}

// screen collects a stream while a command writes it.
type screen struct {
	mu      sync.Mutex
	text    strings.Builder
	changes live.Hub
}

func (s *screen) Write(p []byte) (int, error) {
	defer s.changes.Notify("")
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// process is a command under way.
type process struct {
	t         *testing.T
	out, log  screen
	interrupt context.CancelFunc
	ended     context.Context
	status    int
}

func (s site) start(stdin io.Reader, args ...string) *process {
	s.t.Helper()
	s.t.Setenv("BERTH_URL", s.URL)
	s.t.Setenv(remote.KeyVariable, s.key)
	ctx, interrupt := context.WithCancel(s.t.Context())
	ended, end := context.WithCancel(context.Background())
	p := &process{t: s.t, interrupt: interrupt, ended: ended}
	parser := kong.Must(new(remote.Commands), kong.Name("berth"), kong.DefaultEnvars("BERTH"), kong.Writers(&p.out, &p.log),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Exit(func(status int) { p.status = status }))
	command, err := parser.Parse(args)
	go func() {
		defer end()
		if parser.FatalIfErrorf(remote.Misused(err)); err == nil {
			parser.FatalIfErrorf(remote.Explain(command.Run(terminal.New(stdin, &p.out, &p.log))))
		}
	}()
	s.t.Cleanup(func() { <-ended.Done() })
	return p
}

// atTerminal starts a command whose standard input is a real terminal.
func (s site) atTerminal(args ...string) (p *process, keyboard *os.File) {
	s.t.Helper()
	keyboard, tty, err := pty.Open()
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _, _ = keyboard.Close(), tty.Close() })
	return s.start(tty, args...), keyboard
}

func (p *process) await(on *screen, text string) {
	p.t.Helper()
	_ = on.changes.Until(p.ended, "", func() (bool, error) { return strings.Contains(on.String(), text), nil })
	require.Contains(p.t, on.String(), text, p.log.String())
}

// answer types a line once the prompt is showing.
func (p *process) answer(keyboard io.Writer, prompt, line string) {
	p.t.Helper()
	p.await(&p.log, prompt)
	_, err := io.WriteString(keyboard, line+"\n")
	require.NoError(p.t, err)
}

// exits waits for the given status, and returns standard output and standard error.
func (p *process) exits(status int) (out, log string) {
	p.t.Helper()
	<-p.ended.Done()
	require.Equal(p.t, status, p.status, p.log.String())
	return p.out.String(), p.log.String()
}

// piped returns the standard output of a command that must succeed.
func (s site) piped(stdin string, args ...string) string {
	s.t.Helper()
	out, _ := s.start(strings.NewReader(stdin), args...).exits(0)
	return out
}

func (s site) run(args ...string) string {
	s.t.Helper()
	return s.piped("", args...)
}

func (s site) json(args ...string) gjson.Result {
	s.t.Helper()
	out := s.run(append(args, "--json")...)
	require.True(s.t, gjson.Valid(out), out)
	return gjson.Parse(out)
}

// fails returns standard error. Standard input stays open, so a command that waits on it hangs the test.
func (s site) fails(status int, args ...string) string {
	s.t.Helper()
	never, _ := io.Pipe()
	_, log := s.start(never, args...).exits(status)
	return log
}

func (s site) file(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), name)
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
