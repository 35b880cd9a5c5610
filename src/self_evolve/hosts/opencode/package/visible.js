const HIDDEN = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu

/** The text, with every character that a terminal obeys or a reader cannot see spelled as an escape. */
export function visible(text) {
  return String(text)
    .replaceAll("\r\n", "\n")
    .replace(HIDDEN, (hidden) => `\\u{${hidden.codePointAt(0).toString(16)}}`)
}
