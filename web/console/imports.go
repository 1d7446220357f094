package console

import (
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"berth/internal/fault"
	"berth/internal/importing"
	"berth/internal/legacy"
	"berth/templates/imports"
	"berth/templates/ui"
)

func (con *Console) mountImports(g *echo.Group) {
	g.GET(imports.Path, con.inNamespace(importer(showImport)))
	g.POST(imports.Path, con.inNamespace(importer(previewImport)))
	g.GET(imports.HandRunPath, con.inNamespace(importer(previewHandRun)))
	g.POST(imports.ConfirmPath, con.inNamespace(importer(confirmImport)))
}

// importer reads nobody's files before it knows that they may import.
func importer(next handler) handler {
	return func(r *request) error {
		if err := r.app.Imports.Admit(r.ctx, r.actor, r.namespaceID); err != nil {
			return err
		}
		return next(r)
	}
}

func showImport(r *request) error { return screen(r, imports.Page, imports.View{}, nil) }

func previewImport(r *request) error {
	field, source, err := r.postedHome()
	if err != nil {
		return r.refuseHome(field, err)
	}
	return r.showPreview(field, importing.Input{Source: source}, imports.View{})
}

func previewHandRun(r *request) error {
	source, err := r.app.Legacy.Source(r.ctx, r.actor)
	if fault.Is(err, fault.InvalidRequest) {
		return r.refuseHome("", err)
	} else if err != nil {
		return err
	}
	in := importing.Input{Source: source}
	if id := r.QueryParam("agent"); id != "" {
		in.Agents = map[string]string{id: ""}
	}
	return r.showPreview("", in, imports.View{})
}

func confirmImport(r *request) error {
	source, err := r.app.Imports.Held(r.actor, r.posted(imports.HeldInput))
	if err != nil {
		return r.refuseHome("", err)
	}
	shown, chosen := map[string]string{}, map[string]string{}
	view := imports.View{Names: shown}
	for _, id := range r.Request().PostForm[imports.ShownInput] {
		shown[id] = strings.TrimSpace(r.posted(imports.NameInput(id)))
		if r.posted(imports.ChosenInput(id)) != "" {
			chosen[id] = shown[id]
		} else {
			view.Unchosen = append(view.Unchosen, id)
		}
	}
	var report importing.Report
	if len(chosen) == 0 {
		err = fault.Invalid("", "Choose at least one agent to import")
	} else {
		report, err = r.app.Imports.Import(r.ctx, r.actor, r.namespaceID, importing.Input{Source: source, Agents: chosen})
	}
	if err != nil {
		view.Problems = r.problemsOf(imports.AtInputs(err))
		return r.showPreview("", importing.Input{Source: source, Agents: shown}, view)
	}

	message, next := "Imported "+ui.Count(len(report.Agents), "Agent")+". Nothing runs until you deploy it", r.links().Agents()
	if report.HasChannels() {
		message += ". " + importing.StopFirst
	}
	if len(report.Agents) == 1 {
		next = r.links().Agent(report.Agents[0].ID, "")
	}
	return r.done(message, next)
}

func (r *request) showPreview(field string, in importing.Input, view imports.View) error {
	report, err := r.app.Imports.Preview(r.ctx, r.actor, r.namespaceID, in)
	if err != nil {
		return r.refuseHome(field, err)
	}
	if view.Held, err = r.app.Imports.Hold(r.actor, in.Source); err != nil {
		return err
	}
	view.Preview = &report
	return screen(r, imports.Page, view, view.Problems)
}

func (r *request) refuseHome(field string, err error) error {
	problems := r.problemsOf(fault.Move(err, func(string) string { return field }))
	return screen(r, imports.Page, imports.View{Problems: problems}, problems)
}

// postedHome reads the one of the three inputs that is filled in.
func (r *request) postedHome() (field string, source legacy.Source, err error) {
	var files map[string][]*multipart.FileHeader
	if form := r.Request().MultipartForm; form != nil {
		files = form.File
	}
	pasted := r.posted(imports.TextInput)
	filled := slices.DeleteFunc([]string{imports.FolderInput, imports.FileInput, imports.TextInput}, func(input string) bool {
		return len(files[input]) == 0 && (input != imports.TextInput || strings.TrimSpace(pasted) == "")
	})
	switch {
	case len(filled) == 0:
		return imports.FolderInput, source, fault.Invalid("", "Choose a folder or a file, or paste openclaw.json")
	case len(filled) > 1:
		return filled[0], source, fault.Invalid("", "Give only one of the folder, the file and the pasted text. Press Clear to start again")
	case filled[0] == imports.TextInput:
		return imports.TextInput, legacy.Pasted(pasted), nil
	}
	source, err = r.unpack(files[filled[0]])
	return filled[0], source, err
}

func (r *request) unpack(headers []*multipart.FileHeader) (legacy.Source, error) {
	uploads := make([]legacy.Upload, len(headers))
	for i, header := range headers {
		file, err := header.Open()
		if err != nil {
			return legacy.Source{}, err
		}
		defer file.Close()
		// Filename has lost the path in the folder. The header was parsed once already.
		_, sent, _ := mime.ParseMediaType(header.Header.Get(echo.HeaderContentDisposition))
		uploads[i] = legacy.Upload{Name: sent["filename"], Content: io.NewSectionReader(file, 0, header.Size)}
	}
	return legacy.Unpack(r.ctx, uploads...)
}
