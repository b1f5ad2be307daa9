package event

import (
	"encoding/binary"
	"errors"
	"math"
)

// Frames are the form in which a request's events are journaled: already split,
// joined and checked, so that reading them back needs no settings.
//
// A frame is a little-endian uint32 and then the event's bytes. The low bit of
// the uint32 is the FrameKind, and the rest is the length. This is part of the
// journal's stored format.

// FrameKind says how a frame's bytes become an event.
type FrameKind uint32

// The kinds of frame.
const (
	// TextFrame becomes {"message": text}.
	TextFrame FrameKind = 0
	// JSONFrame must hold exactly one valid JSON value, or a field list (see OpenFieldList),
	// which becomes the body.
	JSONFrame FrameKind = 1
)

// FrameHeaderSize is the overhead of one frame.
const FrameHeaderSize = 4

// AppendFrame adds one event to a request that is bound for the journal.
func AppendFrame(dst []byte, kind FrameKind, data string) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))<<1|uint32(kind)), data...)
}

// ExtendFrame adds data to the last frame of dst, which starts at offset start.
func ExtendFrame(dst []byte, start int, data string) []byte {
	dst = append(dst, data...)
	FitFrame(dst, start)
	return dst
}

// FitFrame makes the last frame of dst, which starts at offset start, hold all that has been appended since.
func FitFrame(dst []byte, start int) {
	header := dst[start:]
	binary.LittleEndian.PutUint32(header, uint32(len(header)-FrameHeaderSize)<<1|uint32(header[0]&1))
}

// FrameSize returns how many bytes of payload its first frame needs, which may be more than there are.
func FrameSize(payload string) int {
	if len(payload) < FrameHeaderSize {
		return FrameHeaderSize
	}
	header := uint32(payload[0]) | uint32(payload[1])<<8 | uint32(payload[2])<<16 | uint32(payload[3])<<24
	return FrameHeaderSize + int(header>>1)
}

var errMalformedFrame = errors.New("malformed frame")

// FrameDecoder turns frames into events that point into them. It is for one goroutine.
type FrameDecoder struct {
	json Decoder
	last []decodedJSON
}

// Next decodes the first frame of payload, and returns the rest.
func (d *FrameDecoder) Next(arena *Arena, payload string) (Event, string, error) {
	end := FrameSize(payload)
	if end > len(payload) {
		return Event{}, payload, errMalformedFrame
	}
	data, rest := payload[FrameHeaderSize:end], payload[end:]
	if FrameKind(payload[0]&1) == TextFrame {
		return arena.Text(data), rest, nil
	}
	// The source applied its limits when it accepted the request.
	d.json.MaxDepth, d.json.MaxFields = math.MaxInt16, math.MaxInt32
	if data != "" && data[0] == fieldListMark {
		body, err := d.fieldList(arena, data[1:])
		return Event{Body: body}, rest, err
	}
	body, err := d.json.Decode(arena, data)
	return Event{Body: body}, rest, err
}
