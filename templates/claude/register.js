// reverify's mod for Claude Code. It relays two events and carries out the answer.
import { hookProgram } from './program.js'

/** @typedef {import('./mod.js').Engine} Engine */

/**
 * @param {Engine} $
 * @param {string} event
 * @returns {Promise<{clear?: boolean, prompt?: string, notice?: string}>}
 */
async function relay($, event) {
  try {
    const stdin = JSON.stringify({ hook_event_name: event, session_id: await $.session.id() })
    const { stdout } = await $.process.run([hookProgram, 'claude'], { stdin, timeoutMs: 60000 })
    return stdout ? JSON.parse(stdout) : {}
  } catch {
    return {} // reverify is gone or failed, and the session goes on
  }
}

/** @param {import('./mod.js').On} on */
export function register(on) {
  let announced = false

  on('turn.start', async ($, event, next) => {
    if (!announced && !event.agentId) {
      announced = true
      const commands = await $.command.list()
      if (commands.some((command) => command.name === 'clear')) await relay($, 'ModReady')
    }
    return next(event)
  })

  on('turn.complete', async ($, event, next) => {
    const result = await next(event)
    if (event.agentId) return result
    const answer = await relay($, event.reason === 'aborted' ? 'Interrupt' : 'ModTurnComplete')
    // Both calls wait for this handler to end, so neither can be awaited here.
    if (answer.clear) void $.command.run({ command: 'clear' })
    if (answer.prompt) void $.prompt.submit({ text: answer.prompt, asUser: true })
    if (answer.notice) $.ui.log(answer.notice)
    return result
  })
}
