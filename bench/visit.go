package main

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"time"

	"berth/templates/create"
)

const loadTimeout = time.Minute

var seenInput = regexp.MustCompile(`name="` + create.SeenInput + `" value="([^"]*)"`)

// visit is the administrator at work on a draft. After a failure it does nothing more.
type visit struct {
	server *server
	path   string
	// inputs go with every post.
	inputs url.Values
	reply  bytes.Buffer
	err    error
}

func pressing(button create.Button) url.Values {
	return url.Values{create.ButtonInput: {string(button)}}
}

func (v *visit) request(changed url.Values) []byte {
	form := maps.Clone(v.inputs)
	maps.Copy(form, changed)
	return v.server.admin.post(v.path, form)
}

func (v *visit) post(ctx context.Context, changed url.Values) {
	if v.err != nil {
		return
	}
	v.reply.Reset()
	v.err = fetch(ctx, v.server.address, v.request(changed), &v.reply)
	if seen := seenInput.FindSubmatch(v.reply.Bytes()); seen != nil {
		v.inputs.Set(create.SeenInput, html.UnescapeString(string(seen[1])))
	}
}

// postUntil repeats a post until its reply holds text.
func (v *visit) postUntil(ctx context.Context, changed url.Values, text string) {
	for began := time.Now(); v.err == nil; {
		if v.post(ctx, changed); bytes.Contains(v.reply.Bytes(), []byte(text)) {
			return
		}
		if time.Since(began) > loadTimeout {
			v.err = fmt.Errorf("no reply held %q", text)
		}
	}
}

func (v *visit) open(ctx context.Context, panel create.Panel) {
	v.post(ctx, pressing(create.OpenPanel+":"+create.Button(panel)))
	v.path += "&panel=" + string(panel)
}
