//go:build agents

package web_test

import (
	"fmt"

	"github.com/beckon/beckon/e2e/internal/browser"
	"github.com/beckon/beckon/question"
)

func readsANumberOfTwoDigits(d *desk) {
	var labels []string
	for i := range 14 {
		labels = append(labels, fmt.Sprintf("Region %c", 'A'+i))
	}
	twelfth, tenth, few := d.ask("Which?", labels...), d.ask("Which?", labels...), d.ask("Which?", "A", "B")
	d.open()
	d.Keys("j12\r")
	d.wantAnswer(twelfth, question.Answer{Options: []int{11}, Selected: []string{"Region L"}})
	d.AwaitState(twelfth, question.Answered)

	d.Keys("j23\r")
	d.wantOpen(tenth)
	d.Keys("10\r")
	d.wantAnswer(tenth, question.Answer{Options: []int{9}, Selected: []string{"Region J"}})
	d.AwaitState(tenth, question.Answered)

	d.Keys("j17\r")
	d.wantOpen(few)
	d.Keys("12\r") // among two options, that is a change of mind
	d.wantAnswer(few, question.Answer{Options: []int{1}, Selected: []string{"B"}})
}

func selectsByAPrintedNumber(d *desk) {
	timeout, replicas := d.ask("Timeout?", "30 seconds", "5 minutes"), d.ask("How many?", "2 replicas", "1 replica")
	// The stream often tells of an answer before the call returns. Here it always does.
	d.inject(`{
		const call = fetch, released = new Promise(release => { globalThis.releaseResponses = release });
		globalThis.fetch = async (address, init) => {
			const response = await call(address, init);
			if (String(address).endsWith("/answer")) await released;
			return response;
		};
	}`)
	d.open()
	d.Write(timeout, "2.")
	d.Keys("\r")
	d.wantAnswer(timeout, question.Answer{Options: []int{1}, Selected: []string{"5 minutes"}})
	d.AwaitState(timeout, question.Answered)
	want(d, 0, "document.querySelectorAll('.unsent').length")
	d.do("releaseResponses()")
	d.Await("!document.querySelector('[aria-busy]')")
	want(d, 0, "document.querySelectorAll('.unsent').length")

	d.Write(replicas, "2")
	d.Keys("\r")
	d.AwaitText(browser.Card(replicas)+" [role=alert]", "2 replicas")
	d.wantOpen(replicas)
}

func dropsNoTypedText(d *desk) {
	approval, choice := d.approval("make clean"), d.ask("Drop the table?", "Yes", "No")
	d.open()
	for id, label := range map[string]string{approval: "Allow", choice: "Yes"} {
		d.Write(id, "but keep the backup")
		d.Press(id, label)
		d.AwaitText(browser.Card(id)+" [role=alert]", "what you have typed")
		d.wantOpen(id)
	}
}

func startsALineWithEnterOnAPhone(d *desk) {
	id := d.ask("What next?")
	d.phone(390)
	d.open()
	d.Write(id, "Drop it")
	d.Keys("\rbut keep the backup")
	d.Press(id, "Send")
	d.wantAnswer(id, question.Answer{Custom: "Drop it\nbut keep the backup"})
}

func showsThatTheKeyboardWon(d *desk) {
	id := d.approval("make deploy")
	d.open()
	d.Press(id, "Deny")
	d.AwaitState(id, question.Answered)
	d.report(question.Report{ID: id, State: question.Elsewhere, Answer: &question.Answer{Options: []int{question.Allow}}})
	d.AwaitText(".state", "Your answer was not used")
	d.AwaitText(".remark", "This came first: Allow")
	d.skipAhead()
	d.leave()
	d.awaitCards(id)
}
