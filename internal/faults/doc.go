// Package faults holds tests of the ways in which sync fails in the field, one
// file for each kind, against real stores and real HTTP. Faults that need real
// processes are tested in cmd/causeway.
package faults
