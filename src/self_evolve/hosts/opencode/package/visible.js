const HIDDEN = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu
const ODD_SPACE = /[^\S \t]|\u2800/gu

const escaped = (hidden) => `\\u{${hidden.codePointAt(0).toString(16)}}`

/** The text, with every character that a terminal obeys or a reader cannot see spelled as an escape. */
export const visible = (text) => String(text).replaceAll("\r\n", "\n").replace(HIDDEN, escaped)

/** For a line of a diff, where even a space that prose may need must not pass for a plain one. */
export const spelledOut = (line) => visible(line).replace(ODD_SPACE, escaped)
