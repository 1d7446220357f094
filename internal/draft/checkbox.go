package draft

// Ticked is the value of a checkbox that is ticked. An unticked one is empty.
const Ticked = "on"

// Tick ticks or unticks one of the form's checkboxes.
type Tick struct {
	Field Field
	On    bool
}

func (a Tick) apply(d Draft) (Draft, error) {
	if box := d.checkbox(a.Field); box != nil {
		*box = a.On
	}
	return d, nil
}

// checkbox returns nil for a field that is not one.
func (d *Draft) checkbox(f Field) *bool {
	switch f {
	case FieldKeepKey:
		return &d.KeepKey
	case FieldBrowserChat:
		return &d.BrowserChat
	case FieldDeployNow:
		return &d.DeployNow
	default:
		return nil
	}
}
