// The four sections. Each names the commands whose JSON it draws; `isLive` ones are read again in the background.
import { ago, line, muted, onOff } from "./lines.js"
import { outcomesInBrief } from "./outcomes.js"
import { settingsPage } from "./settings.js"

// Looking must not read transcripts or queue anything.
const OUTCOMES = ["outcomes", "--cached"]

export const SECTIONS = {
  Home: { reads: [OUTCOMES], page: homePage },
  Recommendations: { reads: [["inbox", "--all"], OUTCOMES], isLive: true, page: queuePage },
  Activity: { reads: [["activity", "200"]], isLive: true, page: activityPage },
  Settings: { reads: [["model"], ["budget"], ["retention"], ["creation-root"]], page: settingsPage },
}

function homePage({ status, outcomes }, center) {
  if (!status) return null
  const lines = [
    line(`Automatic recommendations: ${onOff(status.automatic)}`, status.automatic ? "success" : "warning"),
    line(`State: ${status.state === "breaker" ? "stopped" : status.state}. ${status.reason}`),
    ...status.blockers.slice(1).map((blocker) => muted(`Also: ${blocker.reason}`)),
    ...(status.notes ?? []).map((note) => line(note, "warning")),
    ...(status.model ? [line(`Model: ${status.model}`)] : []),
    line(`Awaiting your decision: ${status.awaiting_decision}`),
    line(`Next: ${status.next_step}`, "primary"),
    ...outcomesInBrief(outcomes),
  ]
  const rows = [
    { id: "review", text: "See the recommendations", run: () => center.show("Recommendations") },
    { id: "settings", text: "Change the settings", run: () => center.show("Settings") },
  ]
  return { lines, rows }
}

function queuePage({ inbox, outcomes }, center) {
  if (!inbox) return null
  const rows = inbox.map((item) => ({
    id: item.id,
    text: `${item.state.padEnd(11)}${item.title}  (${marksOf(item, outcomes)})`,
    run: () => center.openReview(item.id),
  }))
  const nothing = "There are no recommendations yet. To read your earlier history, type: /self-evolve learn"
  return { lines: rows.length ? [] : [muted(nothing)], rows }
}

function marksOf(item, outcomes = []) {
  const outcome = outcomes.find((one) => one.id === item.id)
  return [item.kind !== "change" && item.kind, item.reach, outcome?.verdict ?? item.verdict].filter(Boolean).join(", ")
}

function activityPage({ activity }) {
  if (!activity) return null
  const lines = activity.map((entry) =>
    line(`${ago(entry.at).padStart(11)}  ${entry.message}${entry.automatic ? " (automatic)" : ""}`),
  )
  return { lines: lines.length ? lines : [muted("Nothing has happened yet.")] }
}
