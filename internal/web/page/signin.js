// What a browser with no valid token sees.

import { offerToken } from "./api.js";
import { part, say } from "./dom.js";
import { Column } from "./view.js";
import { words } from "./words.js";

export class SignInView {
  #feed;

  /** @param {import("./view.js").Scene} scene */
  constructor({ feed }) {
    this.#feed = feed;
    const address = part("address", HTMLInputElement);
    part("sign-in", HTMLFormElement).onsubmit = (event) => {
      event.preventDefault();
      offerToken(address.value.replace(/^.*[#&]token=([^&]*).*$/, "$1").trim());
      address.value = "";
      feed.start();
    };
  }

  close() {}

  draw() {
    new Column(this.#feed).draw({ heading: words.signIn, questions: [] });
    say(part("sign-in-problem", HTMLElement), this.#feed.refused ? words.tokenRefused : "");
  }
}
