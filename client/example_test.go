package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

func ExampleClient_Ask() {
	c, err := client.New(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	questions, err := c.Ask(context.Background(), question.Ask{
		Agent:   question.Agent{Kind: "deploy", Title: "Release 1.4"},
		Prompts: []question.Prompt{{Question: "Ship it?", Options: []question.Option{{Label: "Yes"}, {Label: "No"}}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	if answer := questions[0].Answer; answer != nil {
		fmt.Println(answer.Selected, answer.Custom, "from", answer.By)
	}
}

func ExampleClient_Follow() {
	c, err := client.New(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	for q, err := range c.Follow(context.Background(), 0) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(q.ID, q.State)
	}
}
