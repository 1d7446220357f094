package codex

import (
	"cmp"
	"regexp"
	"strings"

	"berth/internal/harness"
)

// shellWrapper is what Codex puts around the command that a model asked for.
var shellWrapper = regexp.MustCompile(`(?s)^\S+ -l?c (?:'([^']*)'|(.*))$`)

// item is one step of a turn. Its Type says which other fields it has.
type item struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Status  string `json:"status"`
	Text    string `json:"text"`
	Command string `json:"command"`
	Server  string `json:"server"`
	Tool    string `json:"tool"`
	Path    string `json:"path"`
	Changes []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

func (i item) isMessage() bool { return i.Type == "agentMessage" }

// describe has no name for an item that is not the use of a tool.
func (i item) describe(serverNames map[string]string) (name, summary string) {
	switch i.Type {
	case "commandExecution":
		return "exec", shellWrapper.ReplaceAllString(i.Command, "$1$2")
	case "fileChange":
		var paths []string
		for _, change := range i.Changes {
			paths = append(paths, change.Path)
		}
		return "apply_patch", strings.Join(paths, ", ")
	case "imageView":
		return "view_image", i.Path
	case "mcpToolCall":
		if i.Server == appsServer {
			return i.Tool, ""
		}
		return cmp.Or(serverNames[i.Server], i.Server) + ": " + i.Tool, ""
	case "collabAgentToolCall":
		return i.Tool, ""
	default:
		return "", ""
	}
}

func (i item) finalState() harness.ToolState {
	if i.Status == "" || i.Status == "completed" {
		return harness.ToolDone
	}
	return harness.ToolFailed
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
