package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/importer"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/server"
)

// A usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

const newLink = "get a new link from `causeway device add NAME` on the server"

var remedies = []struct {
	cause  error
	remedy string
}{
	{client.ErrConflict, "See them with `causeway get`, then merge with `causeway resolve` or `causeway edit`."},
	{client.ErrNotJoined, "Run `causeway join LINK`."},
	{client.ErrNoAccess, "`causeway status` lists its spaces; `causeway sync` fetches any new grant."},
	{client.ErrReadOnly, "The operator can change that with `causeway device grant`."},
	{client.ErrShutOut, "Its edits are kept. To deliver them, " + newLink + ", and run `causeway join LINK` here."},
	{client.ErrOtherServer, "To move this device and upload all that it holds, run `causeway join --move LINK` with a link from that server."},
	{client.ErrOtherName, "Use another --dir for another device, or `causeway join --move LINK` to rename this one."},
	{client.ErrUndelivered, "They are kept on this device; see `causeway outbox`."},
	{client.ErrUnreachable, "Nothing is lost; try again when there is a connection."},
	{client.ErrBusy, "Nothing is lost; try again later."},
	{server.ErrNotRelay, "`causeway serve --upstream LINK` makes one."},
	{client.ErrDamaged, "Keep a copy of the folder. For the way back, see \"A damaged store\" in docs/server.md."},
	{server.ErrOccupied, "Restore to another place, or pass --force to replace that data for good."},
	{server.ErrInUse, "Stop every `causeway serve` on it first."},
	{importer.ErrDiffers, "Pass --update to change such records, or --keep to leave them and import the rest."},
	{server.ErrNoSpace, "`causeway space list` has the spaces."},
	{server.ErrNoDevice, "`causeway device list` has the names."},
}

// explain returns the cause of err and, on a second line, the way out.
func explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if said, ok := errors.AsType[*wire.Error](err); ok && said.Code == wire.BadLink {
		return err.Error() + "; " + newLink
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return err.Error() + "\nNothing is lost. Check this device's date and time, since a wrong clock makes a good certificate fail. " +
			"If they are right, sign in to the network or try another, and then have the operator check the server's certificate."
	}
	for _, r := range remedies {
		if errors.Is(err, r.cause) {
			return err.Error() + "\n" + r.remedy
		}
	}
	return err.Error()
}
