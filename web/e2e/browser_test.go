package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"berth/web/webtest"
)

const (
	// patience only turns a hang into a failure with a message.
	patience     = 150 * time.Second
	pollInterval = 25 * time.Millisecond
)

// page is a browser tab. It finds things by the words that a person sees, and
// uses real clicks and keys, which unlike scripted ones are subject to the
// content security policy. Anything that the browser logs as an error, policy
// violations included, fails the test unless it was expected.
type page struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	logged   []string
	expected []string
}

func newPage(t *testing.T) *page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(patience))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	browser, closeBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(closeBrowser)
	return (&page{t: t, ctx: browser}).newTab()
}

// signedIn returns a page of the site's administrator, at a path of the console.
func signedIn(t *testing.T, site *webtest.Site, base, path string) *page {
	t.Helper()
	p := newPage(t)
	p.setCookie(base, site.SessionCookie(site.Admin))
	p.open(base + "/console" + path)
	return p
}

func (p *page) newTab() *page {
	p.t.Helper()
	ctx, closeTab := chromedp.NewContext(p.ctx)
	tab := &page{t: p.t, ctx: ctx}
	var listening sync.WaitGroup
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleError || message.IsException()) {
				tab.mu.Lock()
				tab.logged = append(tab.logged, message.Text)
				tab.mu.Unlock()
			}
		}
	})
	p.t.Cleanup(func() {
		closeTab()
		listening.Wait()
		require.Empty(p.t, slices.DeleteFunc(tab.logged, func(logged string) bool {
			return slices.ContainsFunc(tab.expected, func(part string) bool { return strings.Contains(logged, part) })
		}), "the browser logged errors")
	})
	tab.resize(wide)
	call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	return tab
}

// expectLogged allows errors that contain part. Chromium logs one for every
// reply with a status of 400 or more.
func (p *page) expectLogged(part string) { p.expected = append(p.expected, part) }

func (p *page) expectStatus(status int) { p.expectLogged(fmt.Sprint("status of ", status)) }

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func call[P, R any](p *page, command cdp.Command[P, R], params P) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, command, params)
	require.NoError(p.t, err)
}

func (p *page) setCookie(url string, cookie *http.Cookie) {
	call(p, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: url, Path: cookie.Path})
}

func (p *page) disableJavaScript() {
	call(p, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
}

func (p *page) open(url string) {
	p.t.Helper()
	p.do(chromedp.Navigate(url))
}

// finders are in scope in every script. Only a modal dialog can be used while it is open.
const finders = `
	const words = (e) => e.textContent.replace(/\s+/g, " ").trim();
	const all = (selector) => [...(document.querySelector(":modal") ?? document).querySelectorAll(selector)].filter((e) => e.checkVisibility());
	const control = (text) => all("a, button, summary, label").find((e) => words(e) === text) ?? all("summary, label").find((e) => words(e).startsWith(text));
	const field = (label) => all("input:not([type=radio]), textarea, select").find((e) => e.ariaLabel === label || [...e.labels].some((l) => words(l) === label));
`

// script fills each %s of format with an argument's JSON.
func script(format string, args ...any) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i], _ = json.Marshal(arg)
	}
	return "(() => {" + finders + "return " + fmt.Sprintf(format, quoted...) + "})()"
}

func read[T any](p *page, format string, args ...any) T {
	p.t.Helper()
	ctx, giveUp := context.WithTimeout(p.ctx, patience)
	defer giveUp()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](script(format, args...)))
	require.NoError(p.t, err)
	return value
}

// await waits for a condition, also across a change of page.
func (p *page) await(condition string, args ...any) {
	p.t.Helper()
	holds := chromedp.Evaluate[bool](script(`document.readyState === "complete" && Boolean(`+condition+`)`, args...))
	waiting, giveUp := context.WithTimeout(p.ctx, patience)
	defer giveUp()
	for ; waiting.Err() == nil; time.Sleep(pollInterval) {
		if ok, _ := chromedp.Run(waiting, holds); ok {
			return
		}
	}
	p.t.Errorf("gave up waiting for %s %v", condition, args)
	p.t.Fatal("the page says:\n" + p.text())
}

func (p *page) see(text string) {
	p.t.Helper()
	p.await(`document.body.innerText.includes(%s)`, text)
}

func (p *page) seeIn(selector, text string) {
	p.t.Helper()
	p.await(`document.querySelector(%s).innerText.includes(%s)`, selector, text)
}

func (p *page) awaitFocus(id string) {
	p.t.Helper()
	p.await(`document.activeElement.id === %s`, id)
}

func (p *page) text() string              { return read[string](p, `document.body.innerText`) }
func (p *page) url() string               { return read[string](p, `location.href`) }
func (p *page) value(label string) string { return read[string](p, `field(%s).value`, label) }

// click presses a link, button, disclosure or option once it can be pressed.
func (p *page) click(text string) {
	p.t.Helper()
	p.clickAt(`control(%s)`, text)
}

func (p *page) clickAt(finder string, args ...any) {
	p.t.Helper()
	p.await(`((e) => !e.disabled && !e.ariaDisabled)(`+finder+`)`, args...)
	at := read[[2]float64](p, `((e) => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+finder+`)`, args...)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

// fill replaces a field's text, as pasting does.
func (p *page) fill(label, text string) {
	p.t.Helper()
	p.await(`field(%s)`, label)
	read[bool](p, `((e) => (e.focus(), e.select(), true))(field(%s))`, label)
	p.insert(text)
}

// insert types at the caret.
func (p *page) insert(text string) {
	call(p, input.InsertText, input.InsertTextParams{Text: text})
}

func (p *page) pressEscape() { p.do(chromedp.KeyEvent(kb.Escape)) }

// pressEnter sends the key and its character as one event, as a keyboard does,
// so that a script which takes the key also stops the character.
func (p *page) pressEnter() {
	enter := input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Code: "Enter", Text: "\r", WindowsVirtualKeyCode: 13}
	call(p, input.DispatchKeyEvent, enter)
	enter.Type, enter.Text = "keyUp", ""
	call(p, input.DispatchKeyEvent, enter)
}

// choose picks from a list, whose pop-up is the browser's own and cannot be clicked.
func (p *page) choose(label, option string) {
	p.t.Helper()
	p.await(`[...field(%s).options].some((o) => o.text === %s)`, label, option)
	read[bool](p, `((list) => {
		list.focus();
		list.value = [...list.options].find((o) => o.text === %s).value;
		return ["input", "change"].every((type) => list.dispatchEvent(new Event(type, {bubbles: true})));
	})(field(%s))`, option, label)
}

// createAdministrator uses a server's one-time link.
func (p *page) createAdministrator(link string) {
	p.t.Helper()
	p.open(link)
	p.fill("Email", email)
	p.fill("Password", password)
	p.click("Create administrator")
	p.see("No Agents yet")
}

// chat sends a message and waits for the given answer to it, which an earlier
// turn may hold too. The box is emptied last, once the request has ended.
func (p *page) chat(message, answer string) {
	p.t.Helper()
	p.await(`!control("Send").disabled`)
	earlier := read[int](p, `all(".turn").length`)
	p.fill("Message", message)
	p.pressEnter()
	p.await(`((turn) => turn.dataset.state !== "answering" && turn.querySelector(".reply").innerText.includes(%s))(all(".turn")[%s])`, answer, earlier)
	p.await(`field("Message").value === ""`)
}
