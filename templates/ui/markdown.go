package ui

import (
	"context"
	"io"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// By default goldmark already drops links with a scheme that could run script.
var markdown = goldmark.New(
	goldmark.WithExtensions(
		extension.Strikethrough,
		// The content security policy refuses a style attribute.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
	),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(inert{}, 0))),
)

// Markdown renders text that an Agent wrote, and so must not be trusted.
func Markdown(text string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error { return markdown.Convert([]byte(text), w) })
}

// inert keeps an Agent from acting on the page around its text. HTML is shown
// as the text that it is, an image as its description, since fetching it would
// be a request that the reader never chose, and a heading stays out of the
// page's outline.
type inert struct{}

func (inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindImage, func(util.BufWriter, []byte, ast.Node, bool) (ast.WalkStatus, error) { return ast.WalkContinue, nil })
	r.Register(ast.KindHeading, func(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
		tag := "</p>"
		if entering {
			tag = `<p class="heading">`
		}
		_, err := w.WriteString(tag)
		return ast.WalkContinue, err
	})
	r.Register(ast.KindRawHTML, asText("", "", func(node ast.Node, source []byte) []byte {
		return node.(*ast.RawHTML).Segments.Value(source)
	}))
	r.Register(ast.KindHTMLBlock, asText("<pre>", "</pre>", func(node ast.Node, source []byte) []byte {
		text := node.Lines().Value(source)
		if block := node.(*ast.HTMLBlock); block.HasClosure() {
			text = append(text, block.ClosureLine.Value(source)...)
		}
		return text
	}))
}

func asText(before, after string, textOf func(ast.Node, []byte) []byte) renderer.NodeRendererFunc {
	return func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		_, err := w.WriteString(before + templ.EscapeString(string(textOf(node, source))) + after)
		return ast.WalkSkipChildren, err
	}
}
