// What became of applied changes, from `self-evolve outcomes --json`.
import { heading, line, muted } from "./lines.js"

const MOST_SHOWN = 5
// Bad news first.
const TONES = { worse: "error", "not-helping": "warning", helped: "success", "too-early": "text" }
const rank = (outcome) => Object.keys(TONES).indexOf(outcome.verdict)
const verdict = (outcome, text) => line(`${outcome.verdict.replace("-", " ")}: ${text}`, TONES[outcome.verdict])
const share = (rate) => `friction in ${rate.with_friction} of ${rate.opportunities} sessions`

export function outcomesInBrief(outcomes = []) {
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
  return [
    ...heading("Outcome"),
    verdict(outcome, outcome.summary),
    line(`Before: ${share(outcome.before)}. After: ${share(outcome.after)}; it loaded in ${outcome.loaded}.`),
    muted(outcome.method),
  ]
}
