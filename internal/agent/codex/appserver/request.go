package appserver

import (
	"encoding/json"
	"maps"
	"reflect"
)

// The methods of the requests that are followed.
const (
	CommandApproval    = "item/commandExecution/requestApproval"
	EditApproval       = "item/fileChange/requestApproval"
	PermissionApproval = "item/permissions/requestApproval"
	Elicitation        = "mcpServer/elicitation/request" // an MCP server's own, or the approval of its tool
	UserInput          = "item/tool/requestUserInput"
)

// Request is a prompt that waits for a person. Its method says which fields it has.
type Request struct {
	fetched bool // the turn has been searched for its item

	// ID is JSON. It names the request only in this process of the server.
	ID string `json:"-"`
	// Garbled is set when some field has a shape that this release of Beckon does not know.
	Garbled bool `json:"-"`

	Method  string `json:"-"`
	Replied bool   `json:"-"` // on this connection
	Item    *Item  `json:"-"` // the edit or the MCP call; nil if it could not be found

	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId"`
	ItemID   string `json:"itemId"`
	// ApprovalID names an approval of one part of an item, such as input to a command.
	ApprovalID string `json:"approvalId"`
	StartedAt  int64  `json:"startedAtMs"`
	Reason     string `json:"reason"`

	Kind        string            `json:"kind"`
	Command     string            `json:"command"`
	Cwd         string            `json:"cwd"`
	Environment string            `json:"environmentId"`
	Permissions any               `json:"additionalPermissions"`
	Decisions   []json.RawMessage `json:"availableDecisions"`
	Network     *struct {
		Host, Protocol string
	} `json:"networkApprovalContext"`

	GrantRoot string `json:"grantRoot"`

	Wanted object `json:"permissions"`

	Mode    string          `json:"mode"`
	Schema  json.RawMessage `json:"requestedSchema"`
	URL     string          `json:"url"`
	Server  string          `json:"serverName"`
	Message string          `json:"message"`
	Meta    struct {
		Kind      string `json:"codex_approval_kind"`
		Tool      string `json:"tool_name"`
		Arguments object `json:"tool_params"`
		Persist   any    `json:"persist"` // a word, or a list of them
	} `json:"_meta"`

	Questions []Question `json:"questions"`
	Blocking  *bool      `json:"isBlocking"`
}

// Question is one question of a [UserInput] request.
type Question struct {
	ID, Header, Question string
	IsSecret             bool
	Options              []struct{ Label, Description string }
}

// Item is an edit or an MCP call that is under way.
type Item struct {
	Type, ID, Status string

	Changes []Change

	Server, Tool string
	Arguments    json.RawMessage
}

// Change is what an edit does to one file.
type Change struct {
	Path string
	Kind struct {
		Type     string // add, delete or update
		MovePath string `json:"move_path"`
	}
	Diff string // hunks for an update, and otherwise the whole file
}

// ApprovesTool tells the approval of an MCP call from a server's own form, which has the same method.
func (r *Request) ApprovesTool() bool {
	return r.Method == Elicitation && r.Meta.Kind == "mcp_tool_call"
}

func (r *Request) lacksItem() bool {
	return r.Item == nil && (r.Method == EditApproval || r.ApprovesTool())
}

// isFor reports whether the request is about the item. An MCP approval names
// none, but repeats the call.
func (r *Request) isFor(it *Item) bool {
	if !r.ApprovesTool() {
		return it.ID == r.ItemID
	}
	var arguments map[string]any
	_ = json.Unmarshal(it.Arguments, &arguments) // a call may have none
	return it.Server == r.Server && (r.Meta.Tool == "" || it.Tool == r.Meta.Tool) && maps.EqualFunc(arguments, r.Meta.Arguments, reflect.DeepEqual)
}
