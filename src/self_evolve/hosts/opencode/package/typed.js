// `/self-evolve …`: from the typed words to the text that answers them.
import { mismatchOf } from "./cli.js"
import { visible } from "./visible.js"

const ONLY_READS = new Set(["status", "help", "--help", "health", "inbox", "review", "activity", "inspect"])
const WORD = /(--[\w-]+=)?(?:"([^"]*)"|'([^']*)')(?=\s|$)|\S+/g

/** Quotes around a whole word or an option's value group it. Nothing else is special, so "don't" needs no escape. */
export function words(typed) {
  const found = [...typed.matchAll(WORD)].map(([whole, option = "", double, single]) => {
    const quoted = double ?? single
    return quoted === undefined ? whole : option + quoted
  })
  // The approve line may be pasted just as `review` prints it.
  return found[0] === "self-evolve" ? found.slice(1) : found
}

export async function runTyped(cli, typed) {
  const given = words(typed)
  try {
    const mismatch = mismatchOf(await cli.read("status"))
    if (mismatch && !ONLY_READS.has(given[0] ?? "status")) return `${mismatch} Nothing was run.`
    const { stdout, stderr } = await cli.run(given, { byPerson: true })
    return visible([mismatch, stderr.trim(), stdout.trimEnd()].filter(Boolean).join("\n") || "Done.")
  } catch (error) {
    return visible(error.message)
  }
}
