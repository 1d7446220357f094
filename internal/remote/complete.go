package remote

import (
	"cmp"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	kongcompletion "github.com/jotaen/kong-completion"
	"github.com/posener/complete"

	"berth/internal/client"
	"berth/internal/terminal"
)

// completionTimeout keeps a server that is away from freezing the shell.
const completionTimeout = 2 * time.Second

// plainWord is a name that a shell takes as it is. Shells put a completion on the
// command line unquoted, and someone else chose the name.
var plainWord = regexp.MustCompile(`^[\pL\pN][\pL\pN._@/+-]*$`)

// Complete answers the shell and exits, if the program was run to complete a word.
func Complete(parser *kong.Kong) {
	kongcompletion.Register(parser, kongcompletion.WithPredictors(map[string]complete.Predictor{
		"agent": namesIn(agents), "trash": namesIn(trash), "secret": namesIn(secrets), "preset": namesIn(presets),
		"repo": namesIn(repos), "namespace": namesIn(namespaces), "file": complete.PredictFiles("*"),
	}))
}

// namesIn asks only the server in BERTH_URL, or on the line: a Tab must not send the key to a default.
func namesIn[Item any](c collection[Item]) complete.PredictFunc {
	return func(line complete.Args) (names []string) {
		ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
		defer cancel()
		server := ServerFlags{URL: cmp.Or(valueAfter(line, "--url"), os.Getenv("BERTH_URL"))}
		s, err := server.Open(terminal.New(strings.NewReader(""), io.Discard, io.Discard))
		if err == nil && c.path != namespaces.path {
			s.Namespace, err = s.API.Namespace(ctx, cmp.Or(valueAfter(line, "-n", "--namespace"), os.Getenv("BERTH_NAMESPACE")))
		}
		if err != nil {
			return nil
		}
		items, _ := client.List[Item](ctx, s.API, c.at(s), nil) // A failure has nowhere to go but the prompt.
		for _, item := range items {
			if _, name := c.Identify(item); plainWord.MatchString(name) {
				names = append(names, name)
			}
		}
		return names
	}
}

func valueAfter(line complete.Args, flags ...string) string {
	for i, word := range line.Completed {
		switch flag, value, joined := strings.Cut(word, "="); {
		case !slices.Contains(flags, flag):
		case joined:
			return value
		case i+1 < len(line.Completed):
			return line.Completed[i+1]
		}
	}
	return ""
}
