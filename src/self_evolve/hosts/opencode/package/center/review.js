// One recommendation: its evidence and diff, and the decisions on it.
import { ago, heading, line, muted } from "./lines.js"
import { outcomeInFull } from "./outcomes.js"
import { chooseCreationRoot } from "./settings.js"

const DIFF_TONES = { "+": "diffAdded", "-": "diffRemoved", "@": "diffHunkHeader" }
const AUTHORS = {
  offline: "Drafted offline, from the evidence",
  person: "Worded by you",
  model: "Drafted by a model",
  agent: "From the ledger folder, in an agent's words",
}

export function reviewPage(shown, center) {
  const actions = actionsOn(shown, center)
  const lines = [
    line(shown.title, "primary"),
    muted(`${shown.id}, ${shown.state}, ${shown.reach} ${shown.form}, ${shown.verdict}`),
    ...[shown.summary, shown.cause, shown.why, shown.reason].filter(Boolean).map((text) => line(text)),
    ...actions.filter((one) => one.unavailable).map((one) => muted(`${one.label} is unavailable: ${one.unavailable}`)),
    ...shown.notes.map((note) => line(`Note: ${note}`, "warning")),
    ...(shown.confirm_wording ? [line("Note: Your own wording will apply in all your projects.", "warning")] : []),
    ...outcomeInFull(shown.id, center.views().outcomes),
    ...heading("Change"),
    ...shown.diff.split("\n").map((text) => line(text, DIFF_TONES[text[0]])),
    line("Writes", "primary"),
    ...shown.paths.map((path) => line(marked(path, shown))),
    ...heading("Evidence"),
    ...shown.evidence.flatMap(evidenceLines),
    ...heading("Cost and proof"),
    line(`About ${shown.token_cost.every_session} tokens in every session, ${shown.token_cost.when_loaded} on load.`),
    ...(shown.proofs.length ? shown.proofs.flatMap(proofLines) : [line("Its effect has not been measured.")]),
    line(`${AUTHORS[shown.author] ?? shown.author}. ${shown.critic ? `The critic: ${shown.critic}` : ""}`),
  ]
  return { lines, actions }
}

function marked(path, { links, removed }) {
  return `${path}${links.includes(path) ? " (a link)" : ""}${removed.includes(path) ? " (deleted)" : ""}`
}

function evidenceLines(evidence) {
  const mark = evidence.source === "reported" ? "Reported by an agent, not quoted: " : ""
  return [
    line(mark + (evidence.excerpt || "(the excerpt is no longer kept)")),
    muted(`  ${[ago(evidence.at), evidence.host, evidence.project].filter(Boolean).join(", ")}`),
  ]
}

function proofLines(proof) {
  const method = `${proof.method} on ${proof.tested_on}, ${proof.cases} cases, error rate ${proof.error_rate}`
  return [line(`${proof.kind}: ${proof.verdict}. ${proof.reason}`), muted(`  ${method}`)]
}

function actionsOn(shown, center) {
  const readOnly = center.mismatch() && "the plugin is read-only."
  const unless = (...states) => readOnly || (!states.includes(shown.state) && `the recommendation is ${shown.state}.`)
  const decided = unless("pending", "snoozed")
  const blocked = shown.blockers.map((blocker) => `${blocker.message} Next: ${blocker.suggestion}`).join(" ")
  const roots = Object.keys(shown.creation_roots)
  return [
    { key: "a", label: "Apply", unavailable: decided || blocked, run: () => apply(shown, center) },
    { key: "r", label: "Reject", unavailable: decided, run: () => reject(shown, center) },
    { key: "s", label: "Snooze", unavailable: decided, run: () => snooze(shown, center) },
    { key: "u", label: "Undo", unavailable: unless("applied"), run: () => undo(shown, center) },
    ...(roots.length ? [{ key: "c", label: "Choose a folder", run: () => chooseCreationRoot(roots, center) }] : []),
  ]
}

/** The hashes are those of the review on screen, so the CLI refuses if the file or the draft has changed since. */
async function apply(shown, center) {
  const paths = shown.paths.map((path) => marked(path, shown)).join("\n")
  if (!(await center.ask.confirm("Apply this change?", `It writes:\n${paths}`))) return
  const bound = Object.entries(shown.approve).map(([name, value]) => `--${name.replaceAll("_", "-")}=${value}`)
  await center.change(["approve", shown.id, ...bound], () => "Applied. New sessions will see it.")
}

async function undo(shown, center) {
  if (!(await center.ask.confirm("Undo this change?", `It restores:\n${shown.paths.join("\n")}`))) return
  await center.change(["undo", shown.id], () => "Undone. Everything is as it was before.")
}

async function reject(shown, center) {
  const reason = await center.ask.text("Reject it. Why?", "Optional. A later draft is told.")
  if (reason !== undefined) await center.change(["reject", shown.id, `--reason=${reason}`], () => "Rejected.")
}

async function snooze(shown, center) {
  const length = await center.ask.choice("Snooze it for", ["1d", "1h", "1w"])
  if (length) await center.change(["snooze", shown.id, length], () => `Snoozed for ${length}.`)
}
