// The one line that stands for a question in a list. The daemon words it, as it does for every other view.

import { excerpt } from "./dom.js";
import { language } from "./words.js";

/** @param {import("./question.js").Question} q */
export const headline = (q) => (language !== "en" && q.headline_zh) || q.headline || excerpt(q.question);
