// Package record holds the rules by which edits meet: versions, siblings, the
// cap, the kinds of conflict and the suggested merge. It does no I/O; ids, time
// and history are passed in.
//
// A record is a key in a space. Each edit of it is an immutable [Version] that
// names the versions that its author was shown. A version is live until another
// names it. Vectors describe how live versions relate, but never remove one,
// because a cloned or restored device makes them claim an order that is false.
//
// Apps use package client, which applies these rules to a store.
package record
