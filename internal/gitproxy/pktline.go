package gitproxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// Git frames each line with its length: four hexadecimal digits that count themselves.
const (
	lengthDigits = 4
	flushPacket  = "0000"
	// maxBandData is the most that the smaller of git's two side-bands carries in a packet.
	maxBandData = 995
	dataBand    = "\x01"
)

var errFraming = errors.New("malformed packet")

// readPacket returns the next line, or nothing at a flush packet.
func readPacket(r io.Reader) ([]byte, error) {
	var digits [lengthDigits]byte
	if _, err := io.ReadFull(r, digits[:]); err != nil || string(digits[:]) == flushPacket {
		return nil, err
	}
	length, err := strconv.ParseUint(string(digits[:]), 16, 16)
	if err != nil || length <= lengthDigits {
		return nil, errFraming
	}
	line := make([]byte, length-lengthDigits)
	_, err = io.ReadFull(r, line)
	return line, err
}

func writePacket(to *bytes.Buffer, line string) {
	fmt.Fprintf(to, "%04x%s", len(line)+lengthDigits, line)
}
