"""JavaScript and TypeScript."""

from ..language import Language

LANGUAGES = [
    Language("javascript", ".js .jsx .mjs .cjs", interpreters="node nodejs"),
    Language("tsx", ".tsx", family="javascript"),
    Language("typescript", ".ts .mts .cts", interpreters="ts-node tsx deno bun", family="javascript"),
]
