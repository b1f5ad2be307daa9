package intake

import "weir/pipeline/event"

// OpenFrame starts a JSON frame that is written in place. The caller appends one value or field list, and calls CloseFrame.
func OpenFrame(dst []byte) (_ []byte, start int) {
	return event.AppendFrame(dst, event.JSONFrame, ""), len(dst)
}

// CloseFrame ends the frame that OpenFrame began at start.
func CloseFrame(dst []byte, start int) []byte {
	event.FitFrame(dst, start)
	return dst
}
