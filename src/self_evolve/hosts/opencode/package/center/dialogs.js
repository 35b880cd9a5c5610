// Questions to the person. Each returns a promise of the answer, or of undefined, and decides nothing.
import { visible } from "../visible.js"

const CONFIRMATION_MS = 60_000

export function dialogs({ ui }) {
  function ask(draw) {
    return new Promise((resolve) => {
      const answer = (value) => {
        // Later, because OpenCode clears the dialog after this callback, and would take a following one with it.
        setTimeout(resolve, 0, value)
        ui.dialog.clear()
      }
      ui.dialog.replace(
        () => draw(answer),
        () => setTimeout(resolve, 0),
      )
    })
  }

  async function expiring(draw) {
    const deadline = Date.now() + CONFIRMATION_MS
    const timer = setTimeout(() => ui.dialog.clear(), CONFIRMATION_MS)
    const answer = await ask(draw)
    clearTimeout(timer)
    // The clock decides, because a timer stands still while the machine sleeps.
    if (Date.now() >= deadline) throw new Error("The confirmation ran out after 60 seconds. Nothing was changed.")
    return answer
  }

  return {
    confirm: (title, message) =>
      expiring((answer) => ui.DialogConfirm({ title, message: visible(message), onConfirm: () => answer(true) })),
    phrase: (phrase) => expiring((answer) => ui.DialogPrompt({ title: `Type ${phrase}`, onConfirm: answer })),
    text: (title, placeholder) =>
      ask((answer) => ui.DialogPrompt({ title, placeholder: visible(placeholder), onConfirm: answer })),
    choice: (title, values) => {
      const options = values.map((value) => ({ title: visible(value), value }))
      return ask((answer) => ui.DialogSelect({ title, options, onSelect: (option) => answer(option.value) }))
    },
  }
}
