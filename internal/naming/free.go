package naming

import (
	"strconv"
	"strings"
)

// Free returns "<stem> <suffix>", numbered if that is taken and with the stem
// shortened if it is too long.
func Free(stem, suffix string, taken func(name string) (bool, error)) (string, error) {
	for n := 1; ; n++ {
		ending := " " + suffix
		if n > 1 {
			ending += " " + strconv.Itoa(n)
		}
		name := strings.TrimSpace(Shorten(stem, MaxLength-len(ending)) + ending)
		if isTaken, err := taken(name); err != nil || !isTaken {
			return name, err
		}
	}
}
