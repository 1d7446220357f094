package webtest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

const (
	controls      = "input, textarea, select"
	submitButtons = "button:not([type=button])"
	unusable      = "[disabled], [readonly], fieldset[disabled] *"
)

// Input returns the control that has a label.
func (t *Tab) Input(label string) *goquery.Selection {
	t.tb.Helper()
	if !strings.HasPrefix(label, "#") {
		label = "#" + t.only("label[for]", label).AttrOr("for", "")
	}
	return t.only(controls, label)
}

// Button returns a button that submits a form.
func (t *Tab) Button(name string) *goquery.Selection {
	t.tb.Helper()
	return t.only(submitButtons, name)
}

// Value returns what a control holds.
func (t *Tab) Value(label string) string {
	t.tb.Helper()
	return valueOf(t.Input(label))
}

// Error returns the notes that describe a control, if it is marked as at fault.
func (t *Tab) Error(label string) string {
	t.tb.Helper()
	input := t.Input(label)
	if !input.Is("[aria-invalid=true]") {
		return ""
	}
	return t.Text("#" + input.AttrOr("aria-describedby", ""))
}

// Locked reports whether a control cannot be changed.
func (t *Tab) Locked(label string) bool {
	t.tb.Helper()
	return t.Input(label).Is(unusable)
}

// Fill replaces the text of a control.
func (t *Tab) Fill(label, text string) *Tab {
	t.tb.Helper()
	t.usable(t.Input(label), label).SetAttr("value", text)
	return t
}

// Choose picks an option of a list by its words.
func (t *Tab) Choose(label, option string) *Tab {
	t.tb.Helper()
	return t.Fill(label, t.only("#"+t.Input(label).AttrOr("id", "")+" option", option).AttrOr("value", ""))
}

// Pick checks a radio button.
func (t *Tab) Pick(label string) *Tab {
	t.tb.Helper()
	radio := t.only("label:has([type=radio]), [type=radio]", label)
	if radio.Is("label") {
		radio = radio.Find("input")
	}
	t.Find(`[type=radio][name="` + radio.AttrOr("name", "") + `"]`).RemoveAttr("checked")
	t.usable(radio, label).SetAttr("checked", "")
	return t
}

// Tick ticks a checkbox, or unticks it.
func (t *Tab) Tick(label string, on bool) *Tab {
	t.tb.Helper()
	if box := t.usable(t.Input(label), label).RemoveAttr("checked"); on {
		box.SetAttr("checked", "")
	}
	return t
}

// Press submits a form with one of its buttons.
func (t *Tab) Press(button string) *Tab {
	t.tb.Helper()
	return t.Send(t.Submission(button))
}

// Submission is the request that [Tab.Press] would send.
func (t *Tab) Submission(button string) *http.Request {
	t.tb.Helper()
	pressed := t.usable(t.Button(button), button)
	form := pressed.Closest("form")
	if id, ok := pressed.Attr("form"); ok {
		form = t.only("form", "#"+id)
	}
	return t.submission(form, form.Find(controls).AddSelection(pressed))
}

// Sync posts a form with no button pressed, as its script does after a change.
func (t *Tab) Sync(formID string) *Tab {
	t.tb.Helper()
	form := t.only("form", formID)
	return t.Send(t.submission(form, form.Find(controls)))
}

func (t *Tab) submission(form, inputs *goquery.Selection) *http.Request {
	t.tb.Helper()
	values := url.Values{}
	for _, input := range inputs.Filter("[name]").Not("[disabled], fieldset[disabled] *, [type=radio]:not([checked]), [type=checkbox]:not([checked])").EachIter() {
		values.Add(input.AttrOr("name", ""), toCRLF.Replace(valueOf(input)))
	}
	action := form.AttrOr("action", "")
	if form.AttrOr("method", "get") == "get" {
		return t.request(http.MethodGet, action+"?"+values.Encode(), "")
	}

	request := t.request(http.MethodPost, action, values.Encode())
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	request.Header.Set("Referer", t.URL.String())
	if t.HTMX && form.Is("[hx-post]") {
		request.Header.Set("HX-Request", "true")
		request.Header.Set("HX-Request-Type", "partial")
		request.Header.Set("HX-Current-URL", t.URL.String())
	}
	return request
}

var toCRLF = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")

func (t *Tab) usable(element *goquery.Selection, name string) *goquery.Selection {
	t.tb.Helper()
	require.False(t.tb, element.Is(unusable), "%q is locked", name)
	return element
}

// valueOf reads a control. [Tab.Fill] gives every kind a value attribute.
func valueOf(control *goquery.Selection) string {
	if value, ok := control.Attr("value"); ok {
		return value
	}
	if control.Is("select") {
		return control.Find("option[selected]").AttrOr("value", control.Find("option").AttrOr("value", ""))
	}
	return control.Text()
}
