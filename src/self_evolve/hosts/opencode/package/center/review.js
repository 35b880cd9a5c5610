// One recommendation: its evidence and diff, and the decisions on it.
import { spelledOut } from "../visible.js"
import { ago, heading, line, muted, shortPath } from "./lines.js"
import { outcomeInFull } from "./outcomes.js"
import { chooseCreationRoot } from "./settings.js"

const OPEN = ["pending", "snoozed"]
const TAKING_OUT = ["delete", "unlink"]
const MOST_LINES_IN_DIALOG = 8
const DIFF_TONES = { "+": "diffAdded", "-": "diffRemoved", "@": "diffHunkHeader" }
const AUTHORS = {
  offline: "Drafted offline, from the evidence",
  person: "Worded by you",
  model: "Drafted by a model",
  agent: "From the ledger folder, in an agent's words",
  "agent-shell": "Proposed from an agent's shell",
  team: "From the team's files",
}

export function reviewPage(shown, center) {
  const actions = actionsOn(shown, center)
  const kind = shown.kind === "change" ? [] : [shown.kind]
  const cause = `Cause${OPEN.includes(shown.state) ? "" : " at the time"}: ${shown.cause}`
  const critic = shown.critic ? `The critic: ${shown.critic}` : ""
  const hasAuthor = shown.lesson || !shown.guard || shown.author === "agent-shell"
  const isDrafted = ["change", "repair"].includes(shown.kind) && hasAuthor
  const lines = [
    line(shown.title, "primary"),
    muted([shown.id, shown.state, ...kind, `${shown.reach} ${shown.form}`, shown.verdict].join(", ")),
    ...[shown.summary, shown.why, shown.cause && cause, shown.reason].filter(Boolean).map((text) => line(text)),
    ...(OPEN.includes(shown.state) && actions[0].unavailable
      ? [line(`Apply is unavailable: ${actions[0].unavailable}`, "warning")]
      : []),
    ...shown.notes.map((note) => line(`Note: ${note}`, "warning")),
    ...(shown.confirm_wording ? [line("Note: Your own wording will apply in all your projects.", "warning")] : []),
    ...outcomeInFull(shown.id, center.views().outcomes),
    ...under("Guard", (shown.guard_in_words ?? []).map((text) => line(text))),
    ...under("Backtest", backtestLines(shown.backtest)),
    ...under("Files", shown.effects.map(effectLine)),
    ...under("Change", shown.diff.split("\n").slice(0, -1).map(diffLine)),
    ...under("Evidence", shown.evidence.flatMap(evidenceLines)),
    ...heading("Cost and proof"),
    line(cost(shown.token_cost)),
    ...shown.proofs.flatMap(proofLines),
    ...shown.replays.filter((one) => one.part !== "ordinary" || one.after.grade === "wrong").flatMap(replayLines),
    ...(shown.proofs.length ? [] : [line(shown.unmeasurable || "Its effect has not been measured.")]),
    ...(isDrafted ? [line(`${AUTHORS[shown.author] ?? shown.author}. ${critic}`)] : []),
  ]
  return { lines, actions }
}

const under = (title, lines) => (lines.length ? [...heading(title), ...lines] : [])
const inWords = (effect) => `${effect.verb.padEnd(7)}${shortPath(effect.path)}`
const effectLine = (effect) => line(inWords(effect), TAKING_OUT.includes(effect.verb) ? "error" : "text")
const diffLine = (text) => line(spelledOut(text), DIFF_TONES[text[0]])

function cost({ every_session: always, when_loaded: loaded }) {
  if (!always && !loaded) return "It costs no more tokens."
  const more = loaded ? `, and ${loaded} when the skill loads` : ""
  return `It ${always < 0 ? "saves" : "adds"} about ${Math.abs(always)} tokens in every session${more}.`
}

function evidenceLines(evidence) {
  const mark = evidence.source === "reported" ? "Reported by an agent, not quoted: " : ""
  return [
    line(mark + (evidence.excerpt || "(the excerpt is no longer kept)")),
    muted(`  ${[ago(evidence.at), evidence.host, shortPath(evidence.project)].filter(Boolean).join(", ")}`),
  ]
}

function backtestLines(backtest) {
  const example = (one) => [line(one.call), muted(`  ${ago(one.at)}, ${one.host}  ${one.remark}`.trimEnd())]
  return backtest ? [line(backtest.in_words), ...backtest.examples.flatMap(example)] : []
}

function proofLines(proof) {
  const tally = `${proof.wins} won and ${proof.losses} lost of ${proof.cases} cases`
  const method = `${proof.method} on ${proof.tested_on}, ${tally}, error rate ${proof.error_rate}`
  const details = [...proof.tallies.map((one) => one.summary), ...proof.notes, method]
  return [line(`${proof.kind}: ${proof.verdict}. ${proof.reason}`), ...details.map((text) => muted(`  ${text}`))]
}

function replayLines({ part, request, before, after }) {
  const side = (name, action) => muted(`    ${name}, ${action.grade}: ${action.text}`)
  return [line(`  [${part}] ${request}`), side("Before", before), side("After", after)]
}

function actionsOn(shown, center) {
  const readOnly = center.mismatch() && "the plugin is read-only."
  const unless = (...states) => readOnly || (!states.includes(shown.state) && `the recommendation is ${shown.state}.`)
  const decided = unless(...OPEN)
  const blocked = shown.blockers.map((blocker) => `${blocker.message} Next: ${blocker.suggestion}`).join(" ")
  const roots = Object.keys(shown.creation_roots)
  return [
    { key: "a", label: "Apply", unavailable: decided || blocked, run: () => apply(shown, center) },
    { key: "r", label: "Reject", unavailable: decided, run: () => reject(shown, center) },
    { key: "s", label: "Snooze", unavailable: decided, run: () => snooze(shown, center) },
    { key: "u", label: "Undo", unavailable: unless("applied") || shown.undo?.refusal, run: () => undo(shown, center) },
    ...(roots.length ? [{ key: "c", label: "Choose a folder", run: () => chooseCreationRoot(roots, center) }] : []),
  ]
}

/** The hashes are those of the review on screen, so the CLI refuses if the file or the draft has changed since. */
async function apply(shown, center) {
  const what = [...(shown.guard ? [shown.title, ...shown.guard_in_words] : []), ...shown.effects.map(inWords)]
  if (!(await center.ask.confirm("Apply this change?", what.join("\n")))) return
  const bound = Object.entries(shown.approve).map(([name, value]) => `--${name.replaceAll("_", "-")}=${value}`)
  await center.change(["approve", shown.id, ...bound], () => "Applied. New sessions will see it.")
}

async function undo(shown, center) {
  const { effects, diff, exact } = shown.undo
  const lines = exact ? [] : ["", "Later edits stay. Only these lines change:", ...changedLines(diff)]
  if (!(await center.ask.confirm("Undo this change?", [...effects.map(inWords), ...lines].join("\n")))) return
  const said = (undone) => `Undone. ${undone.exact ? "Everything is as it was before." : "Later edits were kept."}`
  await center.change(["undo", shown.id], said)
}

function changedLines(diff) {
  const lines = diff.split("\n").filter((text) => /^[-+]/.test(text) && !/^(---|\+\+\+) \S/.test(text))
  const more = lines.length - MOST_LINES_IN_DIALOG
  const first = lines.slice(0, MOST_LINES_IN_DIALOG).map((text) => spelledOut(text))
  return more > 0 ? [...first, `and ${more} more`] : first
}

async function reject(shown, center) {
  const reason = await center.ask.text("Reject it. Why?", "Optional. A later draft is told.")
  if (reason !== undefined) await center.change(["reject", shown.id, `--reason=${reason}`], () => "Rejected.")
}

async function snooze(shown, center) {
  const length = await center.ask.choice("Snooze it for", ["1d", "1h", "1w"])
  if (length) await center.change(["snooze", shown.id, length], () => `Snoozed for ${length}.`)
}
