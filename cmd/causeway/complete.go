package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/server"
)

// Completion is a courtesy: after an error it offers what it has.

const maxCompletions = 200

func (a *app) completeSpace(_ *cobra.Command, args []string, _ string) (spaces []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if d, err := a.openDevice(client.Options{MustExist: true}); err == nil {
		status, _ := d.Status(a.ctx)
		for _, s := range status.Spaces {
			spaces = append(spaces, s.Space)
		}
	}
	return spaces, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeRecord(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	space, prefix, inSpace := strings.Cut(typed, "/")
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if !inSpace {
		spaces, directive := a.completeSpace(cmd, args, typed)
		for _, space := range spaces {
			names = append(names, space+"/")
		}
		return names, directive | cobra.ShellCompDirectiveNoSpace
	}
	if d, err := a.openDevice(client.Options{MustExist: true}); err == nil {
		for r, err := range d.List(a.ctx, space, prefix) {
			if err != nil || len(names) == maxCompletions {
				break
			}
			names = append(names, r.String())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeDevice(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if s, err := a.openServer(server.Options{MustExist: true}); err == nil && len(args) == 0 {
		devices, _ := s.Devices(a.ctx)
		for _, d := range devices {
			names = append(names, d.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
