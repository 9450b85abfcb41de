package feishu

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/beckon/beckon/e2e/internal/standin"
)

const maxRequestBytes = 30_000

// said is a message in a chat's history.
type said struct {
	id, parent    string
	in            standin.Place
	sender        string // an open_id, or empty for the bot
	kind, content string
	mentionsBot   bool
	created       int64
}

// item is the message as REST calls give it. Events spell it differently.
func (m said) item(appID string) object {
	item := object{
		"message_id": m.id, "chat_id": chatIDs[m.in], "create_time": strconv.FormatInt(m.created, 10), "deleted": false,
		"msg_type": m.kind, "body": object{"content": m.content}, "sender": object{"id": m.sender, "id_type": "open_id", "sender_type": "user"},
	}
	if m.sender == "" {
		item["sender"] = object{"id": appID, "id_type": "app_id", "sender_type": "app"}
	}
	if m.parent != "" {
		item["parent_id"], item["root_id"] = m.parent, m.parent
	}
	if m.mentionsBot {
		item["mentions"] = []object{{"key": botKey, "id": appID, "id_type": "app_id", "name": "Beckon"}}
	}
	return item
}

// record adds a message to the history.
func (s *Server) record(m said) said {
	s.locked(func() {
		m.id, m.created = "om_"+rand.Text()[:12], s.stamp()
		s.history = append(s.history, m)
	})
	return m
}

func refuse(w http.ResponseWriter, code int, msg string) {
	reply(w, http.StatusBadRequest, object{"code": code, "msg": msg})
}

func tooFast(w http.ResponseWriter) {
	w.Header().Set("x-ogw-ratelimit-reset", "1")
	reply(w, http.StatusTooManyRequests, object{"code": 99991400, "msg": "request trigger frequency limit"})
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	var body struct {
		ID     string `json:"app_id"`
		Secret string `json:"app_secret"`
	}
	if !s.read(w, r, &body) {
		return
	}
	if body.ID != s.AppID || body.Secret != s.AppSecret {
		reply(w, http.StatusOK, object{"code": 10014, "msg": "app secret invalid"})
		return
	}
	var token string
	s.locked(func() { token = s.token })
	reply(w, http.StatusOK, object{"code": 0, "msg": "ok", "tenant_access_token": token, "expire": 7200})
}

// api holds a call to the token, and to the rates that each API has for an app.
func (s *Server) api(name string, handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var token string
		s.locked(func() { token = s.token })
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			refuse(w, 99991663, "Invalid access token for authorization")
		case !s.room.Admit(name+" a second", time.Second/50, 50) || !s.room.Admit(name+" a minute", time.Minute/1000, 1000):
			tooFast(w)
		default:
			handle(w, r)
		}
	}
}

func (s *Server) read(w http.ResponseWriter, r *http.Request, into any) bool {
	data, err := io.ReadAll(r.Body)
	if err != nil { // the caller was killed
		return false
	}
	if len(data) > maxRequestBytes {
		s.room.Violate("a request of %d bytes is over 30 KB", len(data))
		refuse(w, 230025, "The length of the message content reaches its limit")
		return false
	}
	if err := standin.Decode(string(data), into); err != nil || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		s.room.Violate("%s is not the JSON that it should be: %v", r.URL.Path, err)
		refuse(w, 230001, "invalid request parameter")
		return false
	}
	return true
}

// takeCard reads a card, or refuses it.
func (s *Server) takeCard(w http.ResponseWriter, content string) (standin.Message, bool) {
	m, err := readCard(content)
	if err != nil {
		s.room.Violate("%v, in the card %.2000s", err, content)
		refuse(w, 230099, "Failed to create card content, ext=ErrCode: 200621; ErrMsg: "+err.Error())
		return m, false
	}
	if filter := s.quirk().Filter; filter != "" && strings.Contains(content, filter) {
		refuse(w, 230028, "The messages do NOT pass the audit, ext="+filter)
		return m, false
	}
	return m, true
}

func (s *Server) destination(r *http.Request, receiver string) (in standin.Place, ok bool) {
	switch quoted := r.PathValue("id"); {
	case quoted != "":
		s.locked(func() {
			if i := slices.IndexFunc(s.history, func(m said) bool { return m.id == quoted }); i >= 0 {
				in, ok = s.history[i].in, true
			}
		})
		return in, ok
	case r.FormValue("receive_id_type") == "open_id":
		return standin.Direct, receiver == s.UserID(standin.Owner)
	case r.FormValue("receive_id_type") == "chat_id":
		return placeOf(receiver)
	}
	return 0, false
}

func (s *Server) send(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Receiver      string `json:"receive_id"`
		Kind          string `json:"msg_type"`
		Content, UUID string
	}
	if !s.read(w, r, &body) {
		return
	}
	if body.Kind != "interactive" || body.UUID == "" || len(body.UUID) > 50 {
		s.room.Violate("a send needs msg_type interactive and a uuid of up to 50 characters, not %q and %q", body.Kind, body.UUID)
	}
	in, known := s.destination(r, body.Receiver)
	if !known {
		refuse(w, 230034, "The receive_id is invalid")
		return
	}
	if !s.room.Admit("sends to "+chatIDs[in], time.Second/5, 5) {
		refuse(w, 230020, "This operation triggers the frequency limit")
		return
	}
	card, ok := s.takeCard(w, body.Content)
	if !ok {
		return
	}
	fault := s.room.NextFault()
	switch fault {
	case standin.NoVerdict:
		reply(w, http.StatusOK, object{"code": 0, "msg": "success"})
		return
	case standin.TryAgain:
		tooFast(w)
		return
	case standin.Permanent:
		refuse(w, 230002, "The bot can not be outside the group")
		return
	}
	s.posting.Lock()
	m, repeated := s.sent[body.UUID]
	if !repeated {
		m = s.record(said{parent: r.PathValue("id"), in: in, kind: body.Kind, content: body.Content})
		s.sent[body.UUID], card.ID, card.In = m, m.id, in
		s.room.Post(card)
	}
	s.posting.Unlock()
	if fault == standin.NoResponse {
		panic(http.ErrAbortHandler)
	}
	reply(w, http.StatusOK, object{"code": 0, "msg": "success", "data": m.item(s.AppID)})
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request) {
	var body struct{ Content string }
	if !s.read(w, r, &body) {
		return
	}
	id := r.PathValue("id")
	if !s.room.Admit("patches of "+id, time.Second/5, 5) {
		tooFast(w)
		return
	}
	var locked bool
	var click chan struct{}
	s.locked(func() {
		if locked, click = s.quirks.LockedPatches > 0, s.clicking[id]; locked {
			s.quirks.LockedPatches--
		}
	})
	if locked { // under status 200, as some refusals are
		reply(w, http.StatusOK, object{"code": 230099, "msg": "Failed to create card content, ext=ErrCode: 11310; ErrMsg: card action is lock"})
		return
	}
	if click != nil { // on a busy machine, the response may be sent and not yet read
		<-click
	}
	card, ok := s.takeCard(w, body.Content)
	if !ok {
		return
	}
	if card.ID = id; !s.room.Repaint(card) {
		refuse(w, 99992354, "The request you send is not a valid open_message_id")
		return
	}
	reply(w, http.StatusOK, object{"code": 0, "msg": "success", "data": object{}})
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	in, known := placeOf(r.FormValue("container_id"))
	since, _ := strconv.ParseInt(r.FormValue("start_time"), 10, 64)
	size, _ := strconv.Atoi(r.FormValue("page_size"))
	next, _ := strconv.Atoi(r.FormValue("page_token"))
	if !known || r.FormValue("container_id_type") != "chat" || size < 1 || size > 50 || since > time.Now().Unix()+60 {
		s.room.Violate("history cannot be listed by %s", r.URL.RawQuery)
		refuse(w, 230001, "invalid request parameter")
		return
	}
	if in == standin.Group && s.quirk().NoGroupScope {
		refuse(w, 230027, "Lack of necessary permissions, ext=need scope: im:message.group_msg")
		return
	}
	var items []object
	var more bool
	s.locked(func() {
		for ; next < len(s.history) && len(items) < size; next++ {
			if m := s.history[next]; m.in == in && m.created >= since*1000 {
				items = append(items, m.item(s.AppID))
			}
		}
		more = next < len(s.history)
	})
	reply(w, http.StatusOK, object{"code": 0, "msg": "success", "data": object{"items": items, "has_more": more, "page_token": strconv.Itoa(next)}})
}

func encode(value any) string {
	data, _ := json.Marshal(value) // plain data always encodes
	return string(data)
}
