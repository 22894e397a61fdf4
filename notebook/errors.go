package notebook

import (
	"fmt"

	"github.com/remit/remit"
)

// A kindOfError matches one of remit's errors without spelling that out in its message.
type kindOfError struct {
	error
	kind error
}

func (e kindOfError) Unwrap() []error { return []error{e.kind, e.error} }

func failure(kind error, format string, args ...any) error {
	return kindOfError{fmt.Errorf(format, args...), kind}
}

func invalidf(format string, args ...any) error { return failure(remit.ErrInvalid, format, args...) }
