// Settings: each row asks its question and hands the answer to a command, which checks it.
import { onOff } from "./lines.js"

const ANOTHER = "Another…"
const EXPORTS = ["project", "observations", "proposals", "global-recommendations", "all"]
const PURGES = ["observations", "project-evidence", "proposals", "project", "global-recommendations"]
const OFF = "Nothing from while it is Off will ever be read. Your data and recommendations stay."
const REVOKE = "This deletes what it covered and turns automation Off."
const PURGE = "This cannot be undone. Skill files stay."
const ON = "This grants all three permissions, from now. No file is written without your approval."

/** A view is missing while it loads, and for good when the state is purged or damaged. The rows still work. */
export function settingsPage({ status, model, budget, retention, "creation-root": root }, center) {
  if (!status) return null
  const { ask, change } = center
  const row = (label, value, run) => ({ id: label, text: `${label.padEnd(32)}${value ?? "…"}`, run })
  const confirmed = (title, message, command, describe) => async () => {
    if (await ask.confirm(title, message)) await change(command, describe)
  }
  const option = (label, value, command, flag, hint = "A whole number") =>
    row(label, value, async () => {
      const typed = await ask.text(label, hint)
      if (typed) await change([command, `${flag}=${typed.trim()}`])
    })
  const withPhrase = (command, phrase) => async () => {
    const typed = await ask.phrase(phrase)
    if (typed) await change([...command, `--confirm=${typed}`])
  }
  const permission = ([name, isGranted]) =>
    row(
      `Permission: ${name}`,
      onOff(isGranted),
      isGranted
        ? confirmed(`Revoke ${name}?`, REVOKE, ["consent", name, "off"])
        : confirmed(`Grant ${name}?`, "This does not turn automation On.", ["consent", name, "on"]),
    )
  const isExcluded = status.blockers.some((blocker) => blocker.state === "project-excluded")

  async function exportData() {
    const scope = await ask.choice("Export", EXPORTS)
    if (scope) await change(["export", scope], (done) => `Wrote ${done.path}`)
  }

  async function purge() {
    const scope = await ask.choice("Purge", PURGES)
    const deleted = (done) => `Observations deleted: ${done.observations}. Recommendations: ${done.recommendations}.`
    if (scope) await confirmed(`Purge ${scope}?`, PURGE, ["purge", scope], deleted)()
  }

  const rows = [
    row(
      "Automatic recommendations",
      onOff(status.automatic),
      status.automatic ? confirmed("Turn them Off?", OFF, ["off"]) : confirmed("Turn them On?", ON, ["on"]),
    ),
    ...Object.entries(status.permissions).map(permission),
    row(
      "This project",
      isExcluded ? "Excluded" : "Included",
      isExcluded
        ? confirmed("Include this project?", "It is read from now on.", ["include"])
        : confirmed("Exclude this project?", "Nothing from while it is excluded will ever be read.", ["exclude"]),
    ),
    row(
      "Emergency Stop",
      onOff(status.emergency_stop),
      status.emergency_stop
        ? confirmed("Lift Emergency Stop?", "Automatic work and Apply go on.", ["kill-switch", "off"])
        : () => change(["kill-switch", "on"]),
    ),
    row("Model", status.model, () => chooseModel(model?.logged_in_hosts ?? [], center)),
    option("Model calls an hour", budget?.calls_per_hour, "budget", "--calls-per-hour"),
    option("Drafts a day", budget?.drafts_per_day, "budget", "--drafts-per-day"),
    option("Quiet hours", budget && (budget.quiet_hours ?? "none"), "budget", "--quiet-hours", "22:00-07:00, or off"),
    option("Days to keep evidence", retention?.evidence_days, "retention", "--evidence-days"),
    option("Days to keep lessons", retention?.lesson_days, "retention", "--lesson-days"),
    option("Days to keep decisions", retention?.decision_days, "retention", "--decision-days"),
    option("Hours to keep exports", retention?.export_hours, "retention", "--export-hours"),
    row("Folder for new global skills", root && (root.creation_root ?? "not chosen"), () =>
      chooseCreationRoot(Object.keys(root?.choices ?? {}), center),
    ),
    row("Export", "", exportData),
    row("Purge some data", "", purge),
    row("Purge everything", "", withPhrase(["purge", "--all"], "PURGE ALL SELF-EVOLVE")),
    row(
      "Go on after repeated faults",
      budget && (budget.breaker_open ? "stopped" : "not stopped"),
      withPhrase(["reset-breaker"], "RESET SELF-EVOLVE BREAKER"),
    ),
    row("Reinitialize", "", withPhrase(["reinitialize"], "REINITIALIZE SELF-EVOLVE")),
  ]
  return { lines: [], rows }
}

export async function chooseCreationRoot(known, center) {
  const path = await chooseOrType("Folder for new global skills", known, "Its full path", center)
  if (path) await center.change(["creation-root", "--", path])
}

async function chooseModel(hosts, center) {
  const spec = await chooseOrType("Model", ["offline", ...hosts], "HOST:MODEL, URL#MODEL or command:CMD", center)
  if (!spec) return
  const { disclosure } = await center.read("model", "--dry-run", "--", spec)
  if (await center.ask.confirm("Use this model?", disclosure)) await center.change(["model", "--", spec])
}

async function chooseOrType(title, known, hint, { ask }) {
  const chosen = await ask.choice(title, [...known, ANOTHER])
  return chosen === ANOTHER ? (await ask.text(title, hint))?.trim() : chosen
}
