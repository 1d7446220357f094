package create

// Button is the value of one of the form's buttons. Some have an argument after a colon.
type Button string

// The form's buttons.
const (
	Create               Button = "create"
	Overwrite            Button = "overwrite"
	BeginSignIn          Button = "begin-sign-in"
	CancelSignIn         Button = "cancel-sign-in"
	Update               Button = "update"
	Test                 Button = "test"
	ListModels           Button = "list-models"
	EnterManually        Button = "enter-manually"
	ChooseFromList       Button = "choose-from-list"
	ResetTemplate        Button = "reset-template"
	UndoReset            Button = "undo-reset"
	StartOver            Button = "start-over"
	DiscardConfiguration Button = "discard-configuration"
	CheckSaved           Button = "check-saved"
	RetryCheck           Button = "retry-check"
	NewSecret            Button = "new-secret"
	MoveIntoSecret       Button = "move-into-secret"
	RemoveRepository     Button = "remove-repository"
	ReloadRepositories   Button = "reload-repositories"
	UsePreset            Button = "use-preset"
	OpenPanel            Button = "open"
	ClosePanel           Button = "close"
)

// The buttons of the plugins dialog and of the Slack drawer.
const (
	ShowTab       Button = "tab"
	ShowPage      Button = "page"
	ShowPlugin    Button = "plugin"
	ToggleTool    Button = "tool"
	AddPlugin     Button = "add-plugin"
	RemovePlugin  Button = "remove-plugin"
	LoadMore      Button = "load-more"
	LoadDetails   Button = "load-details"
	ToggleSlackID Button = "slack-id"
	ApplySlack    Button = "apply-slack"
	CancelSlack   Button = "cancel-slack"
)

func (b Button) with(argument string) Button { return b + ":" + Button(argument) }
