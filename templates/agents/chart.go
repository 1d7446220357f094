package agents

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"berth/internal/usage"
)

// The chart's own units. It is stretched to the card's width.
const (
	chartHeight = 100.0
	dayWidth    = 10
	// thinnest keeps a small count in sight beside a large one.
	thinnest = 1.0

	shortDate = "2 Jan"
)

// day is one bar of the chart, with all models together.
type day struct {
	date time.Time
	usage.Tokens
}

func (d day) String() string {
	return fmt.Sprintf("%s: %s in, %s out", d.date.Format(shortDate), humanize.Comma(d.Input), humanize.Comma(d.Output))
}

type chart struct {
	days    [usage.ReportDays]day
	busiest day
}

func chartOf(report usage.Report) (c chart) {
	byDay := map[string]usage.Tokens{}
	for _, entry := range report.Entries {
		byDay[entry.Day] = byDay[entry.Day].Plus(entry.Tokens)
	}
	for i := range c.days {
		date := report.From.AddDate(0, 0, i)
		c.days[i] = day{date, byDay[date.Format(time.DateOnly)]}
		if c.days[i].Total() >= c.busiest.Total() {
			c.busiest = c.days[i]
		}
	}
	return c
}

func (c *chart) viewBox() string {
	return fmt.Sprintf("0 0 %d %.0f", len(c.days)*dayWidth, chartHeight)
}

// bar outlines the part of the ith day's bar that shows count, on top of beneath.
func (c *chart) bar(i int, beneath, count int64) string {
	return fmt.Sprintf("M%d %.1fv-%.1fh%dv%.1fz", i*dayWidth+1, chartHeight-c.height(beneath), c.height(count), dayWidth-2, c.height(count))
}

func (c *chart) height(count int64) float64 {
	if count == 0 {
		return 0
	}
	return max(thinnest, float64(count)/float64(c.busiest.Total())*(chartHeight-thinnest))
}
