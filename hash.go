package remit

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"strings"
)

// hashOf gives the SHA-256 in hexadecimal.
func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func hashFile(root *os.Root, name string) (string, error) {
	if _, err := statRegular(root, name); err != nil {
		return "", err
	}
	file, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := sha256.New()
	if _, err := io.Copy(h, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }
