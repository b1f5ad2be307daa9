//go:build !linux

package file

import "os"

func (o *output) write(lines []byte) (int, error) { return o.file.Write(lines) }

func uncache(*os.File) {}
