package codexui_test

import (
	"fmt"
	"log"

	"github.com/beckon/beckon/codexui"
)

// Follow a rollout, see which question the screen shows, and prove a paste.
func Example() {
	const version = "0.155.1"
	backlog := codexui.NewBacklog(version)
	record, err := codexui.ParseRecord([]byte(`{"type":"event_msg","payload":{"type":"item_completed","turn_id":"t1",
		"item":{"type":"AgentMessage","id":"call_a","delivery":"async",
		"questions":[{"title":"Which database?","options":["Postgres","SQLite"]}]}}}`))
	if err != nil {
		log.Fatal(err)
	}
	backlog.Add(record)

	before := codexui.Screen{Text: `
• Queued follow-up inputs

  Which database?

  › 1. Postgres
    2. SQLite
    3. Other

  enter submit   ctrl + ] skip   alt + ↓ main prompt
`}
	in := codexui.Inspect(version, before, backlog.Evidence())
	fmt.Println(in.State, in.Match.Ref(), in.Plan.FreeText.Intent)

	after := codexui.Screen{Text: `
• Queued follow-up inputs

  Which database?

    1. Postgres
    2. SQLite
  › 3. DuckDB

  enter submit   ctrl + ] skip   alt + ↓ main prompt
`}
	fmt.Println(codexui.Inspect(version, after, backlog.Evidence()).Reason)
	fmt.Println(codexui.VerifyInjectedText(version, after, backlog.Evidence(), in.Match.Question.ID, "DuckDB"))
	// Output:
	// expanded {call_a 0} select_other_then_enter_text
	// existing_answer_draft
	// true
}

func ExampleForm_Compose() {
	ref := codexui.Ref{ItemID: "call_a", Index: 0}
	fmt.Println(codexui.FormFor("0.155.1").Compose(ref, "Which database?", "SQLite"))
	fmt.Println(codexui.FormFor("0.177.3").Compose(ref, "Which database?", "SQLite"))
	// Output:
	// > Which database?
	//
	// SQLite
	// <send_user_message_question_reply>
	// [{"answer":"SQLite","question":"Which database?","questionItemId":"[\"request_user_input_async\",\"call_a\",0]"}]
	// </send_user_message_question_reply>
}
