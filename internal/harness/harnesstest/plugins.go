package harnesstest

import "berth/internal/plugin"

// Plugins implements [harness.Harness] with a few of those that OpenClaw has.
func (h *Harness) Plugins() ([]plugin.Entry, error) {
	return []plugin.Entry{
		{ID: "document-extract", Origin: plugin.Bundled, Name: "Document Extraction", Description: "Reads the text of attached documents."},
		{
			ID: "memory-core", Origin: plugin.Bundled, Name: "OpenClaw Memory", Description: "Searches what the Agent has noted.",
			Tools: []plugin.Tool{{ID: "intent"}, {ID: "memory_get"}, {ID: "memory_search"}},
		},
		{
			ID: "memory-wiki", Origin: plugin.Bundled, Name: "Memory Wiki", Description: "Keeps a wiki of what the Agent knows.",
			Tools: []plugin.Tool{{ID: "wiki_apply"}, {ID: "wiki_get"}, {ID: "wiki_lint"}, {ID: "wiki_search"}, {ID: "wiki_status"}},
		},
		{ID: "web-readability", Origin: plugin.Bundled, Name: "Web Readability Extraction", Description: "Finds the article in a web page."},
	}, nil
}
