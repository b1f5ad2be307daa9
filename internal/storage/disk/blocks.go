package disk

import "unsafe"

// BlockSize is the unit of direct reads and writes, in the file and in memory.
const BlockSize = 4096

// WholeBlocks rounds a size up.
func WholeBlocks(size int) int { return (size + BlockSize - 1) &^ (BlockSize - 1) }

// NewBlocks returns aligned memory for at least size bytes.
func NewBlocks(size int) []byte {
	size = WholeBlocks(size)
	memory := make([]byte, size+BlockSize)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % BlockSize)
	return memory[skip : skip+size : skip+size]
}
