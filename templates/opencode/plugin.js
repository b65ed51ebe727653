// reverify's plugin for OpenCode. It relays events and carries out the answers.
import { spawn } from 'node:child_process'
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'

/**
 * @typedef {import('./sdk.js').Message} Message
 * @typedef {import('./sdk.js').Client} Client
 * @typedef {object} Answer
 * @property {string} [transcript] where to keep this session's messages
 * @property {boolean} [quoted] whether OpenCode puts the user's words in quotes here
 * @property {string} [tell] text for the model
 * @property {string} [open] open a successor, on this prompt unless it is empty
 * @property {boolean} [abort]
 * @property {string} [refuse]
 * @property {string} [output] what the model gets in place of a tool's output
 * @property {string} [notice]
 */

/** @param {object} event @returns {Promise<Answer>} */
function callHook(event) {
  return new Promise((resolve) => {
    const words = wiring.oneRun ? ['opencode', '--one-run'] : ['opencode']
    const child = spawn(wiring.program, words, { stdio: ['pipe', 'pipe', 'ignore'], timeout: 60000 })
    let text = ''
    child.stdout.setEncoding('utf8').on('data', (chunk) => (text += chunk))
    child.on('error', () => resolve({})).on('close', () => resolve(parse(text)))
    child.stdin.on('error', () => {}).end(JSON.stringify(event))
  })
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text)
  } catch {
    return {}
  }
}

/** One top-level session. OpenCode's handlers overlap, so its work goes through a queue. */
class Session {
  /** @type {Promise<unknown>} */ queue = Promise.resolve()
  /** @type {Answer | undefined} the answer to SessionStart */ terms
  /** @type {Set<string>} ids of the messages in the transcript */ recorded = new Set()
  /** @type {{text: string, after?: string}[]} said in mid-turn, so never stored */ told = []
  /** @type {import('./sdk.js').Info | undefined} */ lastPrompt
  /** @type {object | undefined} */ limit
  busy = false
  aborted = false
  compacting = false

  /** @param {Client} client @param {string} directory @param {string} id */
  constructor(client, directory, id) {
    this.client = client
    this.directory = directory
    this.id = id
  }

  /**
   * Whatever goes wrong in `work`, the session goes on.
   * @template T @param {() => Promise<T>} work @returns {Promise<T | undefined>}
   */
  inTurn(work) {
    const done = this.queue.then(work).catch(() => undefined)
    this.queue = done
    return done
  }

  /** @param {string} name @param {object} [fields] */
  async relay(name, fields) {
    const answer = await callHook({
      hook_event_name: name,
      session_id: this.id,
      transcript_path: this.terms?.transcript,
      cwd: this.directory,
      argv: process.argv.slice(2),
      main_thread: Bun.isMainThread,
      limit: this.limit,
      ...fields,
    })
    if (answer.notice) await this.client.tui.showToast({ body: { message: answer.notice, variant: 'info' } })
    return answer
  }

  /** @param {object} [query] */
  async messages(query) {
    return (await this.client.session.messages({ path: { id: this.id }, query })).data ?? []
  }

  /** Subagents and sessions that reverify leaves alone get no transcript. @param {string} [predecessor] */
  async start(predecessor) {
    const { data } = await this.client.session.get({ path: { id: this.id } })
    const earlier = data?.parentID ? [] : await this.messages()
    const source = earlier.length ? 'resume' : 'startup'
    this.terms = !data || data.parentID ? {} : await this.relay('SessionStart', { source, predecessor })
    const path = this.terms.transcript
    if (!path) return this.terms
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []
    for (const line of lines) this.recorded.add(parse(line).info?.id)
    if (lines.at(-1)) appendFileSync(path, '\n')
    this.record(earlier)
    return this.terms
  }

  /** @param {object} line */
  append(line) {
    if (this.terms?.transcript) appendFileSync(this.terms.transcript, JSON.stringify(line) + '\n', { mode: 0o600 })
  }

  /** @param {Message[]} messages */
  record(messages) {
    for (const { info, parts } of messages) {
      if (this.recorded.has(info.id) || (info.role === 'assistant' && !info.time.completed)) continue
      this.append({ info, parts, quoted: this.terms?.quoted })
      this.recorded.add(info.id)
    }
  }

  /** Without `agent`, a plan session's message would go to an agent that may edit files.
   * @param {string} text @param {boolean} [noReply] */
  async send(text, noReply) {
    const { agent, model } = this.lastPrompt ?? {}
    const body = { agent, model, variant: model?.variant, noReply, parts: [{ type: 'text', text }] }
    await this.client.session.promptAsync({ path: { id: this.id }, body })
  }

  /** @param {Message} message */
  async prompted(message) {
    const { tell } = this.terms ? { tell: undefined } : await this.start()
    if (!this.terms?.transcript) return
    this.lastPrompt = message.info
    this.record([message])
    const prompt = message.parts.find((part) => part.type === 'text' && !part.synthetic)?.text
    const answer = await this.relay('Prompt', { prompt })
    for (const text of [tell, answer.tell]) if (text) this.told.push({ text })
  }

  /** @param {Message[]} messages what the coming request holds */
  async stepped(messages) {
    const forSummary = this.compacting
    this.compacting = false
    if (forSummary || !this.terms?.transcript) return
    this.busy = true
    this.record(messages)
    const answer = await this.relay('Step')
    if (answer.tell) this.told.push({ text: answer.tell })
    if (answer.abort) {
      this.aborted = true
      await this.client.session.abort({ path: { id: this.id } })
    }
    this.insertTold(messages)
  }

  /** @param {Message[]} messages */
  insertTold(messages) {
    const newest = messages.at(-1)?.info.id
    for (const [number, entry] of [...this.told.entries()].reverse()) {
      entry.after ??= newest
      const at = messages.findIndex(({ info }) => info.id === entry.after)
      if (at < 0 || !this.lastPrompt) continue
      const info = { ...this.lastPrompt, id: `${entry.after}_reverify${number}` }
      messages.splice(at + 1, 0, { info, parts: [{ type: 'text', text: entry.text }] })
    }
  }

  /** @param {(id: string) => Session} sessionOf */
  async idle(sessionOf) {
    if (!this.busy) return
    const messages = await this.messages({ limit: 20 })
    const last = messages.findLast(({ info }) => info.role === 'assistant')
    // After an error OpenCode is idle twice, and only the second time has it stored the error.
    if (last && !last.info.time.completed) return
    const { aborted } = this
    this.busy = this.aborted = false
    this.record(messages)
    const said = last?.parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
    const answer = await this.relay('Idle', { last: last?.info, last_assistant_message: said || undefined, aborted })
    if (answer.tell) return this.send(answer.tell)
    this.append({ idle: true })
    if (answer.open === undefined) return
    const old = (await this.client.session.get({ path: { id: this.id } })).data
    const body = { title: old?.title, permission: old?.permission }
    const { data } = await this.client.session.create({ body })
    if (!data) return
    const successor = sessionOf(data.id)
    await successor.inTurn(() => successor.takeOver(this, answer.open))
  }

  /** @param {Session} old @param {string} [opening] */
  async takeOver(old, opening) {
    this.lastPrompt = old.lastPrompt
    const { tell } = await this.start(old.id)
    await this.client.tui.publish({ body: { type: 'tui.session.select', properties: { sessionID: this.id } } })
    if (opening) await this.send(opening)
    else if (tell) await this.send(tell, true)
  }

  /** @param {string} tool @param {string | undefined} output */
  async shorten(tool, output) {
    if (!output || !this.terms?.transcript) return output
    const answer = await this.inTurn(() => this.relay('AfterTool', { tool, output }))
    return answer?.output ?? output
  }
}

/**
 * @param {{client: Client, directory: string}} input
 * @returns {Promise<Partial<import('./sdk.js').Hooks>>}
 */
export default async function reverify({ client, directory }) {
  // Under the launcher OpenCode loads both copies, and only one may write the transcript.
  const hasRival = !wiring.oneRun && process.env.OPENCODE_CONFIG_CONTENT?.includes('/reverify-launcher.js')
  if (hasRival || !existsSync(wiring.program)) return {}
  /** @type {Map<string, Session>} */
  const sessions = new Map()
  /** @param {string} id */
  const sessionOf = (id) => {
    const session = sessions.get(id) ?? new Session(client, directory, id)
    sessions.set(id, session)
    return session
  }

  return {
    'chat.message': async ({ sessionID }, { message, parts }) => {
      const session = sessionOf(sessionID)
      await session.inTurn(() => session.prompted({ info: message, parts }))
    },
    'chat.params': async ({ sessionID, agent, model }) => {
      const session = sessions.get(sessionID)
      if (session && agent === session.lastPrompt?.agent) session.limit = model.limit
    },
    'experimental.session.compacting': async ({ sessionID }) => {
      sessionOf(sessionID).compacting = true
    },
    'experimental.chat.messages.transform': async (_input, { messages }) => {
      const session = sessions.get(messages[0]?.info.sessionID)
      await session?.inTurn(() => session.stepped(messages))
    },
    'tool.execute.before': async ({ tool, sessionID }, { args }) => {
      const session = sessions.get(sessionID)
      if (tool !== 'write' || !session?.terms?.transcript) return
      const answer = await session.inTurn(() => session.relay('BeforeTool', { args }))
      if (answer?.refuse) throw new Error(answer.refuse)
    },
    'tool.execute.after': async ({ tool, sessionID }, result) => {
      const session = sessions.get(sessionID)
      if (!session || !result) return
      if (tool === 'bash') result.output = await session.shorten(tool, result.output)
      for (const block of result.content ?? [])
        if (block.type === 'text') block.text = await session.shorten(tool, block.text)
    },
    'shell.env': async ({ sessionID }, { env }) => {
      if (sessionID) env.REVERIFY_OPENCODE_SESSION = sessionID
    },
    event: async ({ event }) => {
      const session = event.type === 'session.idle' ? sessions.get(event.properties.sessionID) : undefined
      await session?.inTurn(() => session.idle(sessionOf))
    },
    // `opencode run` exits at idle, but waits for this.
    dispose: async () => Promise.all([...sessions.values()].map((session) => session.queue)),
  }
}
