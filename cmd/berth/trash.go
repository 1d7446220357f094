package main

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// deletionFlags say what is kept of a deleted Agent, and what is never deleted.
type deletionFlags struct {
	retentionFlags
	OpenClawHome string `name:"openclaw-home" type:"existingdir" placeholder:"DIR" help:"Home of an OpenClaw that is run by hand, such as ~/.openclaw. Its agents are listed, and never changed."`
}

type retentionFlags struct {
	TrashRetention retention `default:"7d" placeholder:"TIME" help:"How long a deleted Agent stays in the trash, such as 30d or 12h. The default is ${default}."`
}

// retention is a duration that may be given in days.
type retention time.Duration

func (r *retention) UnmarshalText(text []byte) error {
	const day = 24 * time.Hour
	duration, err := time.ParseDuration(string(text))
	if number, inDays := strings.CutSuffix(string(text), "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		duration = time.Duration(days) * day
	}
	if err != nil || duration <= 0 {
		return errors.New("give a time greater than zero, such as 7d, 12h or 30m")
	}
	*r = retention(duration)
	return nil
}
