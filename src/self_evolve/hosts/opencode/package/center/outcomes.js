// What became of applied changes, from `self-evolve outcomes --json`.
import { heading, line, muted } from "./lines.js"

const MOST_SHOWN = 5
// Bad news first.
const TONES = { worse: "error", "not-helping": "warning", helped: "success", "too-early": "text" }
const rank = (outcome) => Object.keys(TONES).indexOf(outcome.verdict)
const verdict = (outcome, text) => line(`${outcome.verdict.replace("-", " ")}: ${text}`, TONES[outcome.verdict])

function share({ with_friction, opportunities, interval }) {
  const range = interval.map((end) => `${Math.round(100 * end)}%`).join(" to ")
  return opportunities ? `friction in ${with_friction} of ${opportunities} (${range})` : "no relevant session"
}

export function outcomesInBrief(every = []) {
  const outcomes = every.filter((one) => !one.repaired_by)
  if (!outcomes.length) return []
  const shown = [...outcomes].sort((one, other) => rank(one) - rank(other)).slice(0, MOST_SHOWN)
  return [
    ...heading("What your changes did"),
    ...shown.flatMap((outcome) => [verdict(outcome, outcome.title), muted(`  ${outcome.summary}`)]),
    ...(outcomes.length > MOST_SHOWN ? [muted(`And ${outcomes.length - MOST_SHOWN} more: /self-evolve outcomes`)] : []),
  ]
}

export function outcomeInFull(id, outcomes = []) {
  const outcome = outcomes.find((one) => one.id === id)
  if (!outcome) return []
  const rates = [
    line(`Before: ${share(outcome.before)}`),
    line(`After:  ${share(outcome.after)}${outcome.after.opportunities ? `, loaded in ${outcome.loaded}` : ""}`),
  ]
  return [
    ...heading("Outcome"),
    verdict(outcome, outcome.summary),
    ...(outcome.guard ? [] : rates),
    ...(outcome.repaired_by ? [line(`It was repaired by ${outcome.repaired_by}, and is judged with that.`)] : []),
    ...(outcome.overwritten ? [line("Its lines are no longer in the file.", "warning")] : []),
    ...(outcome.queued ? [line(`Recommendation ${outcome.queued} answers this.`, "warning")] : []),
    muted(outcome.method),
  ]
}
