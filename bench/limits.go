package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"berth/internal/draft"
	"berth/internal/gateway"
	"berth/internal/manifest"
	"berth/internal/provider"
	"berth/templates/create"
	"berth/templates/imports"
	"berth/web/wire"
)

const (
	maxRefusalTime = time.Second
	maxPeakMemory  = 250
	floodSize      = 1 << 30
	// roomy nearly fills a request, so that what refuses it is a limit further in.
	roomy = wire.MaxBody - 64<<10
)

// excess is a request that passes a limit.
type excess struct {
	what    string
	request []byte
	// flood follows the request again and again, until the refusal comes or a gigabyte is sent.
	flood []byte
	// refusal is in the reply.
	refusal string
}

// measureLimits starts Berth afresh for each excess, so that none inherits another's heap.
func measureLimits(ctx context.Context, binary, dir string) (results []result, err error) {
	s, err := newBerth(ctx, binary, filepath.Join(dir, "limits"), smallFleet)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	// A call that is refused never leaves, so the model's address need not answer.
	placeholder, err := s.bindAgent(ctx, provider.Target{Kind: provider.Compatible, BaseURL: "http://" + s.address})
	if err != nil {
		return nil, err
	}
	bomb, err := archiveOfZeros(floodSize)
	if err != nil {
		return nil, err
	}
	for _, e := range append(s.floods(placeholder), s.excesses(bomb)...) {
		if _, err := s.restart(ctx); err != nil {
			return nil, err
		}
		time.Sleep(time.Second)
		var took time.Duration
		before, peak, err := s.memoryDuring(ctx, pollInterval, func() (err error) {
			took, err = e.send(ctx, s.address)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.what, err)
		}
		results = append(results,
			result{what: "Refusal of " + e.what, unit: "ms", berth: milliseconds(took), target: "at most 1 s", holds: took <= maxRefusalTime},
			result{"  peak memory, and before", "MB", peak, before, "at most 250 MB", peak <= maxPeakMemory})
	}
	return results, nil
}

// floods are a gigabyte each. A chunked one does not say so beforehand.
func (s *server) floods(placeholder string) []excess {
	const chunked, boundary = "Transfer-Encoding: chunked\r\n\r\n", "--b\r\nContent-Disposition: form-data; name=file; filename=home.zip\r\n\r\n"
	filler := bytes.Repeat([]byte("a"), 64<<10)
	chunk := func(text []byte) []byte { return fmt.Appendf(nil, "%x\r\n%s\r\n", len(text), text) }
	declared := fmt.Sprintf("Content-Length: %d\r\n\r\n", floodSize)
	post := func(path, contentType, rest string) []byte {
		return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\nContent-Type: %s\r\n%s", path, s.admin.cookie, contentType, rest)
	}
	api, model := "/namespaces/"+s.namespaceID+"/secrets", gateway.Path+"/v1/chat/completions"
	key := "Authorization: Bearer " + placeholder + "\r\n"
	return []excess{
		{"a 1 GB header", post(api, "application/json", "X-Long: "), filler, "Too Large"},
		{"a 1 GB API body", post(api, "application/json", declared), filler, "8 MiB"},
		{"a 1 GB API body, chunked", post(api, "application/json", chunked), chunk(filler), "8 MiB"},
		{"a 1 GB form, chunked", post("/console/sign-in", "application/x-www-form-urlencoded", chunked), chunk(filler), "8 MiB"},
		{"a 1 GB upload, chunked", post(s.page(imports.Path), "multipart/form-data; boundary=b", chunked+string(chunk([]byte(boundary)))), chunk(filler), "8 MiB"},
		{"a 1 GB model call", post(model, "application/json", key+declared), filler, "64 MiB"},
		{"a 1 GB model call, chunked", post(model, "application/json", key+chunked), chunk(filler), "64 MiB"},
	}
}

// excesses fit in a request.
func (s *server) excesses(bomb []byte) []excess {
	var (
		text    = `"` + strings.Repeat("a", roomy) + `"`
		crowded = func(size int) string { return "[" + strings.Repeat(`{"a":0},`, size/8) + "0]" }
		nested  = func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
		agent   = "/agents/" + s.agentIDs[0]
	)
	api := func(method, path, body string) []byte { return s.apiRequest(method, path, []byte(body)) }
	configuration := func(value string) []byte {
		return api(http.MethodPost, "/configurations", `{"kind":"agent","values":{"a":`+value+`}}`)
	}
	form := func(value string) []byte {
		posted := s.filledForm("Too much")
		posted.Set(string(draft.FieldJSON), `{"a":`+value+`}`)
		posted.Set(create.ButtonInput, string(create.Create))
		// The draft keeps the text, and the list that a restart asks for opens the administrator's drafts.
		return s.member.post(s.newDraft(), posted)
	}
	apply := func(content string) []byte {
		body, _ := json.Marshal(manifest.Input{Files: []manifest.File{{Name: "team.yaml", Content: content}}}) // Text always can be.
		return s.apiRequest(http.MethodPost, "/apply", body)
	}
	aliases := []byte("l0: &l0 a\n")
	for n := range 30 {
		aliases = fmt.Appendf(aliases, "l%d: &l%[1]d [%s]\n", n+1, strings.Repeat(fmt.Sprintf("*l%d,", n), 9))
	}
	return []excess{
		{what: "an 8 MB Configuration", request: configuration(text), refusal: "1 MiB"},
		{what: "a Configuration of 2 million values", request: configuration(crowded(roomy)), refusal: "or fewer"},
		{what: "a Configuration 4 million deep", request: configuration(nested(roomy / 2)), refusal: "levels deep"},
		{what: "a form of 4 million inputs", request: s.admin.postText(s.newDraft(), strings.Repeat("a&", roomy/2)), refusal: "could not be read"},
		{what: "an 8 MB Secret", request: api(http.MethodPost, "/secrets", `{"name":"Long","value":`+text+`}`), refusal: "64 KiB"},
		{what: "an 8 MB workspace file", request: api(http.MethodPut, agent+"/workspace/files/SOUL.md", `{"content":`+text+`}`), refusal: "64 KiB"},
		{what: "an 8 MB chat message", request: api(http.MethodPost, agent+"/chat", `{"message":`+text+`}`), refusal: "100000"},
		{what: "an 8 MB Preset", request: api(http.MethodPost, "/presets", `{"name":"Long","template":{"a":`+text+`}}`), refusal: "MiB"},
		{what: "an 8 MB file to apply", request: apply("a: " + text), refusal: "4 MiB"},
		{what: "YAML of 390,000 values", request: apply("a: [" + strings.Repeat("b,", 390_000) + "]"), refusal: "values or fewer"},
		{what: "YAML of endless aliases", request: apply(string(aliases)), refusal: "values or fewer"},
		{what: "8 MB of settings to import", request: s.admin.post(s.page(imports.Path), url.Values{imports.TextInput: {text}}), refusal: "1 MiB"},
		{what: "an archive that unpacks to 1 GB", request: s.admin.upload(s.page(imports.Path), imports.FileInput, "home.tar.gz", bomb), refusal: "64 MiB"},
		{what: "600,000 values in the form", request: form(crowded(roomy / 3)), refusal: "or fewer"},
		{what: "an 8 MB Configuration in the form", request: form(text), refusal: "MiB"},
	}
}

// archiveOfZeros is a small .tar.gz of many files, each of a size that Berth takes.
func archiveOfZeros(size int) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive, zeros := tar.NewWriter(compressed), make([]byte, 1<<20)
	for n := range size / len(zeros) {
		if err := archive.WriteHeader(&tar.Header{Name: fmt.Sprint("home/", n), Size: int64(len(zeros))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(zeros); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return packed.Bytes(), err
}

// send returns the time from the request's first byte to the start of its refusal.
func (e excess) send(ctx context.Context, address string) (time.Duration, error) {
	conn, err := connect(ctx, address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	began := time.Now()
	go func() {
		// Writing fails once Berth has hung up, and the reply tells why.
		_, err := conn.Write(e.request)
		for sent := 0; err == nil && e.flood != nil && sent < floodSize; sent += len(e.flood) {
			_, err = conn.Write(e.flood)
		}
	}()
	if err := conn.SetReadDeadline(began.Add(patience)); err != nil {
		return 0, err
	}
	reply, err := http.ReadResponse(conn.replies, nil)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	took := time.Since(began)
	said, err := io.ReadAll(reply.Body)
	if reply.StatusCode/100 != 4 || !bytes.Contains(said, []byte(e.refusal)) {
		return 0, cmp.Or(err, fmt.Errorf("the answer was %s, and should be a refusal that says %q: %.300s", reply.Status, e.refusal, said))
	}
	return took, nil
}
