package server

import (
	"net/http"
	"strings"

	"github.com/causeway/causeway/internal/store"
	"github.com/causeway/causeway/internal/wire"
)

const (
	maxJoinBytes  = 4 << 10
	minTokenBytes = 22 // 128 bits in base64
)

func bearerHash(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return wire.Hash(token)
}

// authenticate returns the name of the device that holds a token. Every
// transaction of a request checks it, so a revocation holds from its commit on.
func authenticate(tx store.Tx, tokenHash string) (string, error) {
	device, err := holder(tx, tokenHash)
	return device.Name, err
}

func holder(tx store.Tx, tokenHash string) (store.Holder, error) {
	device, found, err := tx.Holder(tokenHash)
	switch {
	case err != nil:
	case !found:
		err = refusal(wire.UnknownToken, "the server does not know this token")
	case device.Revoked:
		err = refusal(wire.Revoked, "device %s is revoked", device.Name)
	}
	return device, err
}

// authorise is [authenticate] for a sync, which only a relay may ask for history.
func (r *round) authorise(tx store.Tx) error {
	device, err := holder(tx, r.tokenHash)
	if err == nil && r.request.Log && !device.Relay {
		return refusal(wire.Forbidden, "only a relay may pull the log, and %s is not one", device.Name)
	}
	return err
}

func (s *Server) handleJoin(r *http.Request) (any, error) {
	var request wire.JoinRequest
	if err := readRequest(r, maxJoinBytes, &request); err != nil {
		return nil, err
	}
	if len(request.Token) < minTokenBytes {
		return nil, refusal(wire.BadRequest, "the token must be at least %d random characters", minTokenBytes)
	}
	// Look first, so that strangers cannot make the writers wait.
	if err := s.store.Read(r.Context(), func(tx store.Tx) error {
		_, err := s.invited(tx, request)
		return err
	}); err != nil {
		return nil, err
	}

	reply := wire.JoinReply{Server: s.id}
	if err := s.administer(r.Context(), func(tx store.Tx) (err error) {
		if reply.Name, err = s.invited(tx, request); err != nil {
			return err
		}
		if reply.Spaces, err = accessOf(tx, reply.Name); err != nil {
			return err
		}
		if request.Relay {
			key, err := tx.ErasureKey()
			if reply.ErasureKey = key.Public; err != nil {
				return err
			}
		}
		return tx.Admit(reply.Name, wire.Hash(request.Token))
	}); err != nil {
		return nil, err
	}
	s.log.Info("device joined", "device", reply.Name)
	return reply, nil
}

// invited returns the name under which a request may join.
func (s *Server) invited(tx store.Tx, request wire.JoinRequest) (string, error) {
	device, found, err := tx.DeviceWithLink(wire.Hash(request.Code))
	if err != nil {
		return "", err
	}
	_, taken, err := tx.Holder(wire.Hash(request.Token))
	switch {
	case err != nil:
		return "", err
	case !found:
		return "", refusal(wire.BadLink, "the server does not know this link: it is mistyped, revoked, or replaced by a newer one")
	case device.LinkUsed && device.Token == wire.Hash(request.Token):
		return device.Name, nil // the reply was lost, and the same device asks again
	case device.LinkUsed:
		return "", refusal(wire.BadLink, "this link has been used already")
	case s.now().UnixMilli() >= device.LinkExpires:
		return "", refusal(wire.BadLink, "this link has expired")
	case taken:
		return "", refusal(wire.BadRequest, "each join needs a fresh token")
	case request.Relay && !device.Relay:
		return "", refusal(wire.Forbidden, "this link is for a device; make one for a relay with `causeway device add NAME --relay`")
	case device.Relay && !request.Relay:
		return "", refusal(wire.Forbidden, "this link is for a relay; give it to `causeway serve --upstream`")
	case request.Server != "" && request.Server != s.id:
		return "", refusal(wire.OtherServer, "this link is for another server than the one that the device joined")
	case request.Name != "" && request.Name != device.Name:
		return "", refusal(wire.OtherName, "this link is for %s, and the device is %.200s", device.Name, request.Name)
	}
	return device.Name, nil
}

func accessOf(tx store.Tx, device string) (map[string]Access, error) {
	grants, err := tx.Grants(device)
	access := make(map[string]Access, len(grants))
	for space, grant := range grants {
		access[space] = grant.Access
	}
	return access, err
}
