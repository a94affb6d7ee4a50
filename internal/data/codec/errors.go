package codec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

// errors.Is finds most errors by their address, which a copy does not have. So an
// error in an interface travels in one of these ways:
//
//   - A sentinel of the standard library arrives as itself.
//   - What errors.New, errors.Join and fmt.Errorf make is described by its type's name,
//     its text and what it wraps. It arrives as a remoteError, which matches by the first two.
//   - Any other is described too, and has a copy, which is a message of its own. The copy
//     arrives if it can travel and the receiver has its type, and otherwise the description.

// sentinels only grows at its end.
var sentinels = []error{
	io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, io.ErrNoProgress, io.ErrShortBuffer, io.ErrShortWrite,
	fs.ErrInvalid, fs.ErrPermission, fs.ErrExist, fs.ErrNotExist, fs.ErrClosed, fs.SkipDir, fs.SkipAll,
	os.ErrDeadlineExceeded, os.ErrProcessDone, context.Canceled, context.DeadlineExceeded,
	errors.ErrUnsupported, strconv.ErrRange, strconv.ErrSyntax,
}

// describedTypes are those that no program can name, and so needs no copy of.
var describedTypes = []reflect.Type{
	reflect.TypeOf(errors.New("")), reflect.TypeOf(errors.Join(io.EOF)),
	reflect.TypeOf(fmt.Errorf("%w", io.EOF)), reflect.TypeOf(fmt.Errorf("%w%w", io.EOF, fs.ErrClosed)),
	reflect.TypeFor[*remoteError](), reflect.TypeFor[*remoteErrors](),
}

type description struct{ typeName, text string }

// descriptionOf fails if Error panics, as it does for a struct that embeds a nil error.
func descriptionOf(err error) (_ description, ok bool) {
	if remote, ok := err.(interface{ described() description }); ok { //nolint:errorlint // not what it wraps
		return remote.described(), true
	}
	defer func() { _ = recover() }()
	return description{reflect.TypeOf(err).String(), err.Error()}, true
}

func (d description) described() description { return d }

func (d description) Error() string { return d.text }

func (d description) Is(target error) bool {
	other, ok := descriptionOf(target)
	return ok && !isNilPointer(target) && other == d
}

func isNilPointer(err error) bool {
	v := reflect.ValueOf(err)
	return v.Kind() == reflect.Pointer && v.IsNil()
}

// A remoteError stands for an error of another rank that wraps at most one.
type remoteError struct {
	description
	cause error
}

func (e *remoteError) Unwrap() error { return e.cause }

type remoteErrors struct {
	description
	causes []error
}

func (e *remoteErrors) Unwrap() []error { return e.causes }

// error writes nothing if err is to travel as any other value does. Within a copy
// most do, which ends a cycle through an error.
func (e *encoder) error(err error) bool {
	if i := slices.Index(sentinels, err); i >= 0 {
		e.number(standardError)
		e.number(i)
		return true
	}
	v := reflect.ValueOf(err)
	var copied []byte
	if !slices.Contains(describedTypes, v.Type()) {
		if e.inError || isNilPointer(err) {
			return false
		}
		copied, _ = appendMessage(nil, planOf(v.Type()), addressOf(v), true) // or the description will do
	}
	d, ok := descriptionOf(err)
	if !ok {
		return false
	}
	e.number(describedError)
	e.string(d.typeName)
	e.string(d.text)
	e.bytes(copied)
	if joined, many := err.(interface{ Unwrap() []error }); many { //nolint:errorlint // not what it wraps
		causes := joined.Unwrap()
		e.number(1 + len(causes))
		for _, cause := range causes {
			e.held(reflect.ValueOf(cause))
		}
	} else {
		e.number(0)
		e.held(reflect.ValueOf(errors.Unwrap(err)))
	}
	return true
}

func (d *decoder) standardError() error {
	i := d.number()
	d.expect(i < len(sentinels), "an unknown error")
	return sentinels[i]
}

func (d *decoder) describedError() error {
	described, copied := description{string(d.bytes()), string(d.bytes())}, d.bytes()
	d.expect(len(copied) == 0 || !d.inError, "a copy of an error within another")
	var remote, original error
	if count := d.number(); count == 0 {
		remote = &remoteError{described, d.cause()}
	} else {
		var causes []error
		for range count - 1 {
			causes = append(causes, d.cause())
		}
		remote = &remoteErrors{described, causes}
	}
	if len(copied) > 0 && decodeMessage(copied, planOf(reflect.TypeFor[error]()), unsafe.Pointer(&original), true) == nil && original != nil {
		return original
	}
	return remote
}

func (d *decoder) cause() (err error) {
	d.held(reflect.ValueOf(&err).Elem())
	return err
}
