package checkout

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"berth/internal/fault"
	"berth/internal/repository"
)

// ProxyPath is where the Git Proxy is, relative to Berth's own address.
const ProxyPath = "/git"

const (
	cloneTimeout = time.Hour
	// progressInterval spares the database a write for each percent.
	progressInterval = 500 * time.Millisecond
)

// Dir is where a repository's main checkout is in the workspace.
func Dir(repositoryID string) string { return "repos/" + repositoryID }

// Remote is the address of a repository for an Agent that reaches Berth at berthURL.
func Remote(berthURL, repositoryID string) string {
	return berthURL + ProxyPath + "/" + repositoryID + ".git"
}

// Identity is who an Agent is to git.
type Identity struct {
	Name string
	// Token is shown to the Git Proxy at BerthURL.
	Token, BerthURL string
}

// Prepare readies git for the Agent, and clones each repository that is missing.
// One that is there keeps its work, and needs no network.
func (w Workspace) Prepare(ctx context.Context, self Identity, grants []repository.Grant, progress func(string)) error {
	// With a ~/.gitconfig, that is where "git config --global" writes, and Berth's file stays Berth's.
	const configure = `mkdir -p ~/.config/git; touch ~/.gitconfig; cd ~/.config/git; cat >config.berth; mv -f config.berth config`
	if _, err := w.Run(ctx, Script{Text: configure, Stdin: strings.NewReader(w.settings(self))}); err != nil {
		return explain(err, "Berth could not set up git for the Agent")
	}
	for _, g := range grants {
		if err := w.clone(ctx, self, g, progress); err != nil {
			return fault.Under(repository.AccessPath, explain(err, "“"+g.Ref+"” could not be cloned"))
		}
	}
	_, err := w.Run(ctx, Script{Text: `mkdir -p repos; cat >repos/README.md`, Stdin: strings.NewReader(w.index(grants))})
	return explain(err, "Berth could not write the list of repositories")
}

// cloneScript makes the clone "$1" of "$2" whole or not at all. Whatever else is
// in its place is moved aside, since it may be the Agent's work. A clone
// that cannot be written to, as on a full disk, is still a clone.
const cloneScript = `
settings=$1/.git/config
if [ -f "$settings" ] && remote=$(git config --file "$settings" --default '' remote.origin.url 2>/dev/null); then
	[ "$remote" = "$2" ] || git config --file "$settings" remote.origin.url "$2"
	exit
fi
rm -rf "$1.incoming"
git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=300 clone --progress -- "$2" "$1.incoming"
if [ -e "$1" ] || [ -L "$1" ]; then mv "$1" "$(mktemp -d "$1.kept-XXXXXX")"; fi
mv "$1.incoming" "$1"`

func (w Workspace) clone(ctx context.Context, self Identity, g repository.Grant, progress func(string)) error {
	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	_, err := w.Run(ctx, Script{
		Text: cloneScript, Args: []string{Dir(g.ID), Remote(self.BerthURL, g.ID)},
		Progress: &cloneProgress{ref: g.Ref, report: progress},
	})
	return err
}

// settings is the Agent's global git configuration.
func (w Workspace) settings(self Identity) string {
	return fmt.Sprintf(`# Berth rewrites this file. Your own settings go in ~/.gitconfig.
[user]
	name = %s
	email = %s
[push]
	autoSetupRemote = true
[http %s]
	extraHeader = %s
`, quote(authorName(self.Name)), quote(w.AgentID+"@berth.invalid"), quote(self.BerthURL+ProxyPath+"/"), quote("Authorization: Bearer "+self.Token))
}

// authorName gives git something that is left once it has dropped the punctuation at both ends.
func authorName(agentName string) string { return agentName + " (Berth Agent)" }

// quote writes a value of one line as git's configuration files do.
func quote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}

// index tells the Agent which directory is which.
func (w Workspace) index(grants []repository.Grant) string {
	var text strings.Builder
	text.WriteString("# Your repositories\n\nBerth rewrites this file at each deploy.\n\n")
	for _, g := range grants {
		fmt.Fprintf(&text, "- %s (%s) is in `%s`. %s.\n", g.Ref, g.DisplayName(), Dir(g.ID), g.Profile.Summary())
	}
	fmt.Fprintf(&text, "\nYour own branches are those whose names begin with `%s`.\n", repository.BranchPrefix(w.AgentID))
	return text.String()
}

// explain words a script's failure.
func explain(err error, what string) error {
	if failure, ok := errors.AsType[*ExitError](err); ok && fault.Is(err, fault.Internal) {
		return fault.New(fault.DependencyUnavailable, "%s: %s", what, failure.Cause()).Because(err)
	}
	return err
}

var progressLine = regexp.MustCompile(`(Cloning into|Receiving objects|Resolving deltas|Updating files)(?:: +(\d+%))?`)

// cloneProgress turns what git says into a sentence now and then.
type cloneProgress struct {
	ref      string
	report   func(string)
	phase    string
	reported time.Time
}

func (c *cloneProgress) Write(p []byte) (int, error) {
	for _, line := range progressLine.FindAllSubmatch(p, -1) {
		phase, percent := string(line[1]), string(line[2])
		if phase == c.phase && time.Since(c.reported) < progressInterval {
			continue
		}
		c.phase, c.reported = phase, time.Now()
		if percent == "" {
			c.report("Cloning “" + c.ref + "”")
		} else {
			c.report("Cloning “" + c.ref + "”: " + strings.ToLower(phase) + ", " + percent)
		}
	}
	return len(p), nil
}
