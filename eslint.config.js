import js from "@eslint/js";
import globals from "globals";

const page = "internal/web/page/**";

export default [
  { ignores: ["dist/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-lines": ["error", 450],
      "max-lines-per-function": ["error", 80],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { ignores: [page], languageOptions: { globals: globals.node } },
  {
    files: [page],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "cookie"].map((property) => ({ property, message: "The page takes no markup and sets no cookie." })),
      ],
    },
  },
];
