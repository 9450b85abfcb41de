// Beckon's plugin for opencode 1. `beckon setup opencode` writes this file, and `--remove` takes it out.
import { resolve as resolvePath } from 'node:path'
import { Beckon } from '../../source/plugin/client.mjs'

/**
 * @import { BeckonAgent, BeckonAnswer, Given, Prompt } from '../../source/plugin/client.mjs'
 *
 * @typedef {{ type: string, properties: any }} OpencodeEvent
 * @typedef {{ status: string, error?: string, metadata?: { answers?: string[][], truncated?: boolean, interrupted?: boolean } }} CallState
 * @typedef {{ get(call: object): Promise<any>, post(call: object): Promise<any> }} Http
 * @typedef {{ agent: BeckonAgent, busy?: boolean, denied?: boolean, continued?: boolean, error?: any, stalled?: Prompt }} Session a session and its last turn
 *
 * A permission or a question, and what is known of its end:
 * @typedef {object} Request
 * @property {string} session
 * @property {string} [call]
 * @property {Prompt} prompt
 * @property {BeckonAnswer} [sent] the answer that we sent
 * @property {boolean} [won] whether opencode took it; undefined while it is in flight
 * @property {string} [reply] opencode's word for how it was settled
 * @property {boolean} [swept] another permission of its session was rejected, or allowed for good
 * @property {boolean} [ran] its call has gone on since
 * @property {CallState} [end] how its call ended
 */

const REPLIES = ['once', 'reject', 'always']
// `opencode run` and --auto settle their own requests within 50 ms.
const DELAY = '250ms'
// A retry that is further off than this leaves the agent as good as stopped.
const LONG_RETRY = 60_000
const SWEPT_IN = { code: 'allowed_with_another', text: 'opencode allowed this by the rule that was given for another request', text_zh: 'opencode 依据为另一请求给出的规则允许了此请求' }
const SWEPT = { code: 'denied_with_another', text: 'opencode denied this together with another request of the session', text_zh: 'opencode 在拒绝该会话的另一请求时，一并拒绝了此请求' }

export default {
  id: 'beckon',
  setup() {}, // opencode 2 wants this, and never calls server
  /** @param {{ client: { _client: Http } }} input */
  async server({ client }) {
    // The terminal runs its plugins in a worker. `opencode run` and `opencode serve` do not.
    const { isMainThread } = await import('node:worker_threads')
    if (isMainThread && process.argv.includes('run')) return {}
    const relay = new Relay(client._client, !isMainThread) // the public client has no calls for questions
    return {
      /** @type {(call: { sessionID: string, callID: string }, output: { args: unknown }) => Promise<void>} */
      'tool.execute.before': async ({ sessionID, callID }, { args }) => relay.begin(`${sessionID} ${callID}`, args),
      /** @param {{ event: OpencodeEvent }} input */
      event: async ({ event }) => relay.hear(event),
      dispose: async () => relay.close(),
    }
  },
}

class Relay {
  /** @type {Map<string, any[]>} the arguments of the running calls, by session and id. Some providers repeat an id. */
  #args = new Map()
  /** @type {Map<string, Request>} */
  #requests = new Map()
  /** @type {Map<string, Session>} */
  #sessions = new Map()
  /** @type {Map<string, { prompt: Prompt, text: string }>} the replies to turns, until their messages are stored */
  #prompts = new Map()
  #beckon = new Beckon()
  #queue = Promise.resolve()
  #http
  #attended

  /**
   * @param {Http} http
   * @param {boolean} attended
   */
  constructor(http, attended) {
    this.#http = http
    this.#attended = attended
  }

  /** @type {(call: string, args: unknown) => void} */
  begin(call, args) {
    this.#args.set(call, [...(this.#args.get(call) ?? []), args])
  }

  close() {
    for (const { agent } of this.#sessions.values()) this.#beckon.state(agent, 'gone')
    this.#beckon.close()
  }

  /** @type {(url: string) => Promise<any>} */
  async #get(url) {
    return (await this.#http.get({ url })).data
  }

  /**
   * Takes events one at a time, since some need a look-up.
   * @param {OpencodeEvent} event
   */
  hear({ type, properties }) {
    const part = type === 'message.part.updated' ? properties.part : undefined
    const ours = this.#prompts.get(part?.messageID)
    if (ours && this.#prompts.delete(part.messageID)) ours.prompt.end(part.text === ours.text ? 'taken' : 'changed')
    if (part?.callID || /^(permission|question|session)\./.test(type)) this.#queue = this.#queue.then(() => this.#handle(type, properties)).catch(() => {})
  }

  /** @type {(type: string, event: any) => Promise<void>} */
  async #handle(type, event) {
    const known = this.#sessions.get(event.sessionID)
    if (type.endsWith('.asked')) await this.#raise(type.replace('.asked', ''), event)
    if (type === 'session.error' && known) known.error = event.error
    if (type === 'session.deleted' && known) this.#beckon.state(known.agent, 'gone')
    if (type === 'session.status' && event.status.type === 'busy' && !known?.busy) await this.#started(event.sessionID)
    if (type === 'session.status' && known) this.#retrying(known, event.status)
    const { callID, state } = event.part ?? event.tool ?? {}
    const endsCall = ['completed', 'error'].includes(state?.status)
    const call = `${event.sessionID ?? event.part?.sessionID} ${callID}`
    const shared = (this.#args.get(call)?.length ?? 0) > 1
    if (endsCall && !shared) this.#args.delete(call)
    if (type === 'session.idle') for (const key of this.#args.keys()) if (key.startsWith(`${event.sessionID} `)) this.#args.delete(key)
    for (const [id, request] of this.#requests) {
      if (id === event.requestID) request.reply = event.reply ?? type
      else if (request.session !== (event.sessionID ?? event.part?.sessionID)) continue
      else if (event.reply && event.reply !== 'once' && !request.reply) request.swept = true
      else if (shared && !request.reply) continue // the news may be of the other call
      else if (callID && callID === request.call && endsCall) request.end = state
      else if (callID && callID === request.call && request.reply) request.ran = true
      // After an abort the dialog stays, and takes a reply that does nothing.
      else if (type === 'session.idle') request.end ??= { status: 'error', metadata: { interrupted: true } }
      if (judge(request)) this.#requests.delete(id)
    }
    if (type === 'session.idle' && known?.busy) await this.#stopped(event.sessionID, known)
  }

  /**
   * Returns the agent that people see: a subagent asks in its parent's name.
   * @type {(id: string) => Promise<BeckonAgent>}
   */
  async #agentOf(id) {
    const { parentID, directory, title, version } = await this.#get(`/session/${id}`)
    return parentID ? this.#agentOf(parentID) : { kind: 'opencode', session: id, dir: directory, title, version }
  }

  /** @type {(session: Session, status: { type: string, message?: string, next?: number }) => void} */
  #retrying(session, { type, message, next = 0 }) {
    session.stalled?.end('dropped')
    if (session.stalled) this.#beckon.state(session.agent, 'working')
    session.stalled = undefined
    if (type !== 'retry' || next - Date.now() < LONG_RETRY) return
    const error = `${message} (opencode tries again at ${new Date(next).toLocaleTimeString([], { timeStyle: 'short' })})`
    session.stalled = this.#beckon.turn(session.agent, { error, announce: true })
  }

  /** @param {string} id */
  async #started(id) {
    const agent = await this.#agentOf(id)
    if (agent.session !== id || !this.#attended) return
    // The terminal shows one session, so a prompt typed to another is a change of conversation.
    for (const [other, session] of this.#sessions.get(id)?.continued ? [] : this.#sessions) {
      if (other !== id && !session.busy && this.#sessions.delete(other)) this.#beckon.state(session.agent, 'gone')
    }
    this.#sessions.set(id, { agent, busy: true })
    this.#beckon.state(agent, 'working')
  }

  /** @type {(id: string, session: Session) => Promise<void>} */
  async #stopped(id, session) {
    session.busy = false
    session.agent = await this.#agentOf(id)
    const [last] = await this.#get(`/session/${id}/message?limit=1`)
    const error = last?.info.error ?? session.error
    const refusedAtKeyboard = last?.info.finish === 'tool-calls' && !session.denied
    if (error?.name === 'MessageAbortedError' || refusedAtKeyboard) return this.#beckon.state(session.agent, 'idle')
    const prompt = this.#beckon.turn(session.agent, error ? { error: error.data?.message ?? error.name } : { message: textOf(last) })
    this.#continue(id, session, prompt).catch(() => prompt.end('ended'))
  }

  /** @type {(id: string, session: Session, prompt: Prompt) => Promise<void>} */
  async #continue(id, session, prompt) {
    const text = (await prompt.answer)?.text
    if (!text) return
    const { agent, model } = await this.#get(`/session/${id}`) // without these it would leave Plan mode
    if ((await this.#get('/session/status'))[id]) return prompt.end('dropped')
    // opencode orders messages by their ids, which begin with the time.
    const messageID = `msg_${(BigInt(Date.now()) * 4096n).toString(16).slice(-12)}${crypto.randomUUID().replaceAll('-', '').slice(0, 14)}`
    const body = { messageID, agent, model: model && { providerID: model.providerID, modelID: model.id }, variant: model?.variant, parts: [{ type: 'text', text }] }
    session.continued = true
    this.#prompts.set(messageID, { prompt, text })
    const { response } = await this.#http.post({ url: `/session/${id}/prompt_async`, body })
    if (!response.ok) prompt.end('dropped')
  }

  /** @type {(kind: string, asked: any) => Promise<void>} */
  async #raise(kind, asked) {
    const agent = await this.#agentOf(asked.sessionID)
    const context = asked.tool && textOf(await this.#get(`/session/${asked.sessionID}/message/${asked.tool.messageID}`))
    const fields = kind === 'question' ? { questions: asked.questions.map(toQuestion) } : toApproval(asked, this.#args.get(`${asked.sessionID} ${asked.tool?.callID}`) ?? [], agent.dir)
    const prompt = this.#beckon.ask(agent, { ...fields, context, on_screen: true, delay: DELAY })
    /** @type {Request} */
    const request = { session: asked.sessionID, call: asked.tool?.callID, prompt }
    this.#requests.set(asked.id, request)
    prompt.answer.then(async answer => {
      await this.#queue
      if (!answer || request.reply || request.end) return
      request.sent = answer
      const reply = REPLIES[answer.answers[0]?.options?.[0] ?? 1]
      const body = kind === 'question' ? { answers: answer.answers.map(spell) } : { reply, message: answer.text }
      const session = this.#sessions.get(agent.session)
      if (session && body.reply === 'reject') session.denied = true
      request.won = (await this.#http.post({ url: `/${kind}/${asked.id}/reply`, body })).response.ok
      await this.#queue
      if (judge(request)) this.#requests.delete(asked.id)
    }).catch(() => prompt.end('ended'))
  }
}

/**
 * Ends a request's prompt if it is known how, and reports whether it did. The
 * events name no winner, so they wait for the response to a reply of ours.
 * @param {Request} request
 */
function judge({ prompt, sent, won, reply, swept, ran, end }) {
  if (sent && won === undefined) return false
  const option = REPLIES.indexOf(reply ?? '')
  const reason = end?.error?.split('following feedback: ')[1]
  const allowed = reply === 'once' || reply === 'always'
  if (reply === 'always' && swept && !won) prompt.end('elsewhere', { answers: [{ options: [option], by: 'opencode' }], note: SWEPT_IN })
  else if (allowed && (!won || ran || (end && !end.metadata?.interrupted))) prompt.end(won ? 'taken' : 'elsewhere', { answers: [{ options: [option] }] })
  else if (!end) return false
  else if (end.metadata?.interrupted || !reply) prompt.end(allowed ? 'ended' : 'dropped')
  else if (!won && swept && reply === 'reject') prompt.end('elsewhere', { answers: [{ options: [option], by: 'opencode' }], note: SWEPT })
  else if (!won) prompt.end('elsewhere', { answers: reply === 'reject' ? [{ options: [option], custom: reason }] : end.metadata?.answers?.map(selected => ({ selected })) })
  else if (reply === 'reject') prompt.end(end.error?.includes(sent?.text ?? '') ? 'taken' : 'changed')
  else prompt.end(!end.metadata?.truncated && JSON.stringify(end.metadata?.answers) === JSON.stringify(sent?.answers.map(spell)) ? 'taken' : 'changed')
  return true
}

/** @param {Given} answer */
function spell({ selected = [], options = [], custom }) {
  // The model would read an empty label as no answer.
  const labels = options.map((option, i) => (selected[i]?.trim() ? selected[i] : `Option ${option + 1}`))
  return custom ? [...labels, custom] : labels
}

/** @param {{ parts: { type: string, text?: string }[] }} [message] */
function textOf(message) {
  return message?.parts.filter(part => part.type === 'text').map(part => part.text).join('\n\n') ?? ''
}

/**
 * Where only the options are offered, as for leaving Plan mode, opencode takes anything but "No" for yes.
 * @param {{ question: string, header: string, options: object[], multiple?: boolean, custom?: boolean }} asked
 */
function toQuestion({ question, header, options, multiple, custom }) {
  return { question, header, options, multi_select: multiple, strict: custom === false, required: custom === false }
}

/**
 * A permission holds neither a command's directory nor an MCP tool's arguments, so both come from its call.
 * Where several calls could be its own, it gets none, and cannot be allowed.
 * @type {(asked: any, calls: any[], dir?: string) => object}
 */
function toApproval({ permission, patterns, metadata, always }, calls, dir = '/') {
  const fitting = calls.filter(call => metadata.command === undefined || call?.command === metadata.command)
  const args = fitting.length === 1 ? fitting[0] : undefined
  let shown = { question: `Allow ${permission} for ${patterns.join(', ')}?`, detail: '' }
  if (permission === 'bash' && args?.command) {
    const workdir = resolvePath(dir, args.workdir ?? '.')
    const needsNoLine = workdir === dir && !args.command.trimStart().startsWith('#') // or its own comment could pass for that line
    shown = { question: 'Run this command?', detail: (needsNoLine ? '' : `# in ${JSON.stringify(workdir)}\n`) + args.command }
  } else if (permission === 'edit' && metadata.diff && !metadata.files) {
    shown = { question: 'Make this change?', detail: metadata.diff }
  }
  const wider = always.length === 0 ? undefined : {
    label: 'Allow until opencode exits',
    description: `In every session of this directory, even where your own rules deny it: ${permission} ${always.join(', ')}`,
  }
  return { kind: 'approval', questions: [{ header: permission, ...shown, wider }], arguments: args }
}
