// Beckon's plugin for DeepSeek Harness. `beckon setup dsh` writes this file.
// Remove it with `beckon setup dsh --remove`: the Harness does not start while
// cordis.patch.yml names a file that is missing.
import { setImmediate } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { Beckon } from '../../source/plugin/client.mjs'

/**
 * @import { BeckonAgent, BeckonAnswer, Given, Prompt } from '../../source/plugin/client.mjs'
 *
 * @typedef {{ command: string[], env?: Record<string, string> }} Config
 * @typedef {{ answers: { id: string, selected: string[], custom?: string }[] }} Answers
 *
 * What the plugin uses of the Harness:
 * @typedef {{ type: string, text?: string }} Block
 * @typedef {{ id?: string, title?: string, source?: { kind: string, rpcId?: string }, message?: { content: Block[] }, reason?: { kind: string, error?: { message: string } } }} EventData
 * @typedef {{ type: string, data: EventData }} SessionEvent
 * @typedef {{ id: string, header?: { cwd?: string }, events?: SessionEvent[] }} Session
 * @typedef {{ get(name: string, agent: Agent): unknown, register(tool: object): () => void }} Tools
 * @typedef {{ session: Session, status: string, ctx: { get(service: 'tools'): Tools }, inject(message: object): void, followup(message: object): void }} Agent
 * @typedef {{ token: unknown, name: string, callId: string, arguments: unknown, agent: Agent, signal: AbortSignal }} Call
 * @typedef {{ isError: boolean, value?: Answers, content: Block[], error?: { info?: { code?: string } } }} Result
 * @typedef {{ agent: Agent, toolName: string, callId?: string, reason?: string, signal?: AbortSignal }} Approval
 * @typedef {{ id: string, question: string, detail?: string, intent?: { kind: string, approve: string } }} Review
 * @typedef {{ agent: Agent, signal?: AbortSignal, questions: Review[] }} Request
 * @typedef {{
 *   tools: Tools,
 *   agents: { roots(): Agent[] },
 *   get(service: string): unknown,
 *   inject(services: string[], start: (ctx: Context) => void): void,
 *   effect(start: () => () => void): void,
 *   on(event: 'agent/created' | 'agent/disposed' | 'agent/status', listener: (event: { agent: Agent, status?: string }) => void): void,
 *   on(event: 'session/event', listener: (session: Session, event: SessionEvent) => void): void,
 *   on(event: 'tools/pre-execute', listener: (call: Call, next: () => unknown) => unknown, options: object): void,
 *   on(event: 'tools/execute', listener: (call: Call, next: () => Promise<Result>) => Promise<Result>): void,
 *   on(event: 'tools/result', listener: (call: Call, result: Result) => void): void,
 *   on(event: 'approval/request', listener: (request: Approval, next: () => Promise<string>) => Promise<string>, options: object): void,
 * }} Context
 */

export const name = 'beckon'
export const inject = ['tools', 'agents']

const TOOL = 'ask_user_question'
const ALLOW = 0
const DENY = 1
const UNREAD = { code: 'unread', text: 'The turn was cancelled before the model had read the text', text_zh: '模型读到这段文字之前，本轮已被取消' }

/**
 * @param {Context} ctx
 * @param {Config} config
 */
export function apply(ctx, config) {
  const relay = new Relay(ctx, config)
  relayQuestions(ctx, relay)
  relayApprovals(ctx, relay)
  ctx.inject(['userQuestions'], inner => relayPlans(inner, relay))
  relayTurns(ctx, relay)
}

/**
 * Races the stock tool where an agent has it, and stands in for it where not.
 * @param {Context} ctx
 * @param {Relay} relay
 */
function relayQuestions(ctx, relay) {
  /** @type {Map<Agent, () => void>} */
  const shadows = new Map()

  /** @type {(call: Call, prompt: Prompt, answer: BeckonAnswer) => Answers} */
  const hand = (call, prompt, answer) => {
    // The Harness's schema is closed.
    const value = { answers: answer.answers.map(({ id, selected, custom }) => (custom ? { id, selected, custom } : { id, selected })) }
    relay.awaitResult(call, prompt, result => result.content.some(({ text }) => isDeepStrictEqual(parse(text), value)))
    return value
  }
  /** @param {Call} call */
  const askAlone = async call => {
    if (!relay.isRoot(call.agent)) throw new Error('A subagent cannot ask the user. Put the question in your final result.')
    const prompt = relay.ask(call.agent, { arguments: call.arguments }, call.signal)
    const answer = await prompt.answer
    if (!answer) throw new Error(inProse(prompt.error))
    return hand(call, prompt, answer)
  }
  /** @param {Agent} agent */
  const shadow = agent => {
    if (relay.isRoot(agent) && !ctx.tools.get(TOOL, agent)) shadows.set(agent, agent.ctx.get('tools').register(shadowTool(askAlone)))
  }
  ctx.agents.roots().forEach(shadow)
  ctx.on('agent/created', ({ agent }) => shadow(agent))
  ctx.on('agent/disposed', ({ agent }) => void shadows.delete(agent))
  ctx.effect(() => () => shadows.forEach(unregister => unregister()))

  ctx.on('tools/execute', async (call, next) => {
    if (call.name !== TOOL || !relay.isRoot(call.agent) || shadows.has(call.agent)) return next()
    /** @param {Result} result */
    const code = result => result.error?.info?.code ?? ''
    const { own, prompt, answer } = await relay.race(call, { arguments: call.arguments }, {
      start: next,
      reachedNobody: result => ['NO_PROVIDER', 'INVALID_ARGS'].includes(code(result)),
      given: result => (result.isError && code(result) !== 'ASK_CANCELLED' ? undefined : result.value?.answers ?? []),
    })
    if (prompt && answer) return { isError: false, value: hand(call, prompt, answer), content: [] }
    if (code(own) === 'NO_PROVIDER') throw new Error(inProse(prompt?.error))
    return own
  })
}

/**
 * @param {Context} ctx
 * @param {Relay} relay
 */
function relayApprovals(ctx, relay) {
  ctx.on('approval/request', async (request, next) => {
    const { agent, callId, toolName, reason } = request
    // An approval names its call, but does not carry the arguments.
    const args = relay.running(call => call.agent === agent && call.callId === callId)?.arguments
    const command = toolName === 'bash' ? plainCommand(args) : undefined
    const question = [command ? 'Run this command?' : `Allow this call of ${toolName}?`, reason].filter(Boolean).join('\n')
    const fields = { kind: 'approval', questions: [{ header: toolName, question, detail: command }], arguments: args }
    const { own, prompt, answer } = await relay.race(request, fields, {
      start: next,
      reachedNobody: outcome => outcome === 'unavailable',
      given: outcome => (outcome === 'cancelled' ? undefined : [{ options: [outcome === 'allowed-once' ? ALLOW : DENY] }]),
    })
    if (!prompt || !answer) return own
    if (answer.text) { // an outcome has no room for a reason
      const text = `The user gave this reason for rejecting the ${toolName} call:\n${answer.text}`
      agent.inject(relay.message(prompt, text, { kind: 'plugin', plugin: name }))
    } else {
      prompt.end('taken')
    }
    return answer.allow ? 'allowed-once' : 'rejected'
  }, { prepend: true })
}

/**
 * Returns a shell command that says all there is to know about its call. The
 * wider sandbox and the justification are in the approval's reason.
 * @param {unknown} args
 */
function plainCommand(args) {
  const { command, ...rest } = Object(args)
  const harmless = ['description', 'timeoutMs', 'sandbox_permissions', 'justification']
  return typeof command === 'string' && Object.keys(rest).every(key => harmless.includes(key)) ? command : undefined
}

/**
 * Only its own tool can leave plan mode, and that asks through a service with no
 * event to listen to. So the plugin wraps the service's method while it is loaded.
 * @param {Context} ctx
 * @param {Relay} relay
 */
function relayPlans(ctx, relay) {
  const service = Object.getPrototypeOf(ctx.get('userQuestions'))
  /** @type {(request: Request) => Promise<Answers>} */
  const ask = service.ask
  ctx.effect(() => () => { service.ask = ask })
  service.ask = async function (/** @type {Request} */ request) {
    const [review] = request.questions
    const call = relay.running(({ agent, name: tool }) => agent === request.agent && tool === 'exit_plan_mode')
    if (!call || review?.intent?.kind !== 'plan-review') return ask.call(this, request)

    const { approve } = review.intent
    const fields = { kind: 'plan', questions: [{ header: 'Plan', question: review.question, detail: review.detail }] }
    /** @type {{ start(): Promise<{ value?: Answers, error?: { code?: string } }> }} */
    const page = { start: () => ask.call(this, request).then(value => ({ value }), error => ({ error })) }
    const { own, prompt, answer } = await relay.race(request, fields, {
      ...page,
      reachedNobody: ({ error }) => error?.code === 'NO_PROVIDER',
      given: ({ value, error }) => (error?.code === 'ASK_CANCELLED' ? [] : value?.answers.map(({ selected, custom }) => (
        { options: [selected[0] === approve && custom === undefined ? ALLOW : DENY], custom }))),
    })
    if (!prompt || !answer) return own.value ?? Promise.reject(own.error)
    const { allow, text } = answer
    relay.awaitResult(call, prompt, result => (allow ? !result.isError : textOf(result.content).includes(text ?? 'keep planning')))
    return { answers: [{ id: review.id, selected: allow ? [approve] : [], custom: text }] }
  }
}

/**
 * Lists the agents of the web profile, and offers their finished turns. Other profiles end with their turn.
 * @param {Context} ctx
 * @param {Relay} relay
 */
function relayTurns(ctx, relay) {
  ctx.on('agent/status', async ({ agent, status }) => {
    if (!ctx.get('webServer') || !relay.isRoot(agent)) return
    if (status !== 'idle') return relay.beckon.state(relay.describe(agent), 'working')
    const { kind, error } = agent.session.events?.findLast(({ type }) => type === 'turn/start' || type === 'turn/end')?.data.reason ?? {}
    if (!kind || kind === 'aborted' || kind === 'interrupted') return relay.beckon.state(relay.describe(agent), 'idle')

    const stop = kind === 'completed' ? { message: lastSaid(agent.session) } : { error: error?.message || `The turn stopped: ${kind}` }
    const prompt = relay.beckon.turn(relay.describe(agent), { ...stop, delay: '200ms' }) // under a goal, the next turn follows at once
    const text = (await prompt.answer)?.text
    if (text && agent.status === 'idle') agent.followup(relay.message(prompt, text, { kind: 'user' }))
    else prompt.end('dropped')
  })
  ctx.on('session/event', (session, { type, data }) => {
    const agent = type === 'user/message' && data.source?.rpcId && ctx.agents.roots().find(root => root.session === session)
    if (agent) relay.beckon.state(relay.describe(agent), undefined, { typed: true })
  })
}

/** Puts prompts to Beckon, and ends each on what the Harness then gives its model. */
class Relay {
  /** @type {Map<unknown, { call: Call, ended?(result: Result): void }>} */
  #running = new Map()
  /** @type {Map<string | undefined, Prompt>} */
  #unread = new Map()
  /** @type {Set<Agent>} */
  #known = new Set()
  #ctx

  /**
   * @param {Context} ctx
   * @param {Config} config
   */
  constructor(ctx, { command: [binary = 'beckon'], env }) {
    this.#ctx = ctx
    this.beckon = new Beckon({ binary, env })
    ctx.effect(() => () => {
      this.#known.forEach(agent => this.#leave(agent))
      this.beckon.close()
    })
    ctx.on('agent/disposed', ({ agent }) => this.#leave(agent))
    ctx.on('tools/pre-execute', (call, next) => {
      this.#running.set(call.token, { call })
      return next()
    }, { prepend: true })
    ctx.on('tools/result', (call, result) => {
      this.#running.get(call.token)?.ended?.(result)
      this.#running.delete(call.token)
    })
    ctx.on('session/event', ({ id: session }, { type, data }) => {
      for (const [id, prompt] of this.#unread) {
        if (type === 'user/message' && data.id === id) prompt.end('taken')
        else if (type === 'turn/end' && prompt.agent.session === session) prompt.end('ended', { note: UNREAD })
        else continue
        this.#unread.delete(id)
      }
    })
  }

  /** @param {Agent} agent */
  #leave(agent) {
    if (this.#known.has(agent)) this.beckon.state(this.describe(agent), 'gone')
    this.#known.delete(agent)
  }

  /** @param {Agent} agent */
  isRoot(agent) {
    return this.#ctx.agents.roots().includes(agent)
  }

  /** @type {(agent: Agent) => BeckonAgent} */
  describe(agent) {
    this.#known.add(agent)
    const { id, header, events } = agent.session
    return { kind: 'dsh', session: id, dir: header?.cwd, title: events?.findLast(event => event.type === 'session/title')?.data.title }
  }

  /**
   * Returns the one running call that fits. A model can give two calls one id, and neither is better than the wrong one.
   * @param {(call: Call) => boolean} fits
   */
  running(fits) {
    const calls = [...this.#running.values()].filter(({ call }) => fits(call))
    return calls.length === 1 ? calls[0]?.call : undefined
  }

  /** @type {(call: Call, prompt: Prompt, holdsAnswer: (result: Result) => boolean) => void} */
  awaitResult(call, prompt, holdsAnswer) {
    /** @param {Result} result */
    const ended = result => {
      if (holdsAnswer(result)) prompt.end('taken')
      else if (call.signal.aborted) prompt.end('dropped')
      else prompt.end('changed') // as it does to an answer of more than 50,000 bytes
    }
    this.#running.set(call.token, { call, ended })
  }

  /**
   * Returns a message for the model, whose place in the session will end the prompt.
   * @type {(prompt: Prompt, text: string, source: object) => object}
   */
  message(prompt, text, source) {
    const id = crypto.randomUUID()
    this.#unread.set(id, prompt)
    return { id, role: 'user', content: [{ type: 'text', text }], source }
  }

  /** @type {(agent: Agent, fields: object, signal?: AbortSignal) => Prompt} */
  ask(agent, fields, signal) {
    const prompt = this.beckon.ask(this.describe(agent), { ...fields, context: lastSaid(agent.session) })
    const cancel = () => prompt.end('dropped')
    if (signal?.aborted) cancel()
    signal?.addEventListener('abort', cancel)
    void prompt.answer.then(() => signal?.removeEventListener('abort', cancel))
    return prompt
  }

  /**
   * Runs the Harness's own prompt beside Beckon's, and closes the loser. If
   * Beckon wins, the caller hands its answer on. If it fails, the Harness's carries on alone.
   * @template T
   * @param {{ agent: Agent, signal?: AbortSignal }} subject what the Harness's prompt takes its signal from
   * @param {object} fields
   * @param {{ start(): Promise<T>, reachedNobody(own: T): boolean, given(own: T): Given[] | undefined }} page
   * @returns {Promise<{ own: T, prompt?: Prompt, answer?: BeckonAnswer }>}
   */
  async race(subject, fields, page) {
    const { agent, signal } = subject
    const beaten = new AbortController()
    subject.signal = AbortSignal.any(signal ? [signal, beaten.signal] : [beaten.signal])
    let prompt
    try {
      const own = page.start()
      // An approval that no screen shows, or that a rule decides, is over before the event loop turns.
      const early = await Promise.race([own, setImmediate()])
      if (early !== undefined && !page.reachedNobody(early)) return { own: early }

      prompt = this.ask(agent, { ...fields, on_screen: early === undefined }, signal)
      const ours = prompt.answer
      const answer = await Promise.race([ours, own.then(result => (page.reachedNobody(result) ? ours : undefined))])
      if (answer) {
        beaten.abort()
      } else {
        const answers = page.given(await own)?.map(given => ({ ...given, by: 'dsh' }))
        prompt.end(answers ? 'elsewhere' : 'dropped', { answers })
      }
      return { own: await own, prompt, answer }
    } catch (error) {
      prompt?.end('dropped')
      throw error
    } finally {
      subject.signal = signal
    }
  }
}

/** @param {Block[]} [blocks] */
function textOf(blocks = []) {
  return blocks.map(block => (block.type === 'text' ? block.text : '')).join('')
}

/**
 * Returns the agent's last message in this turn.
 * @param {Session} session
 */
function lastSaid({ events = [] }) {
  const last = events.findLast(({ type, data }) => type === 'turn/start' || (type === 'assistant/message' && textOf(data.message?.content)))
  return textOf(last?.data.message?.content)
}

/** @param {string} [text] */
function parse(text = '') {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** @param {string | undefined} error */
function inProse(error) {
  return `Beckon could not get an answer: ${error}. Ask the user in plain prose in your reply instead.`
}

/**
 * The stock tool's schemas, as plain JSON Schema. The registry does not hold
 * arguments to them, which lets Beckon mend a call that is slightly off.
 * @param {(call: Call) => Promise<Answers>} ask
 */
function shadowTool(ask) {
  /** @param {string} description */
  const text = description => ({ type: 'string', description })
  /** @type {(required: string[], properties: object, additionalProperties: boolean) => object} */
  const listOf = (required, properties, additionalProperties) => ({ type: 'array', items: { type: 'object', additionalProperties, required, properties } })
  const questions = listOf(['id', 'question'], {
    id: text('A short name of your own. The answer carries it.'),
    question: text('The whole question. The user may see nothing else of the conversation.'),
    header: text('The topic, in a word or two.'),
    options: listOf(['label'], { label: text('A few words, for a button.'), description: text('What follows from this choice.') }, true),
    multi_select: { type: 'boolean', description: 'True if several options may be chosen.' },
  }, true)
  const answers = listOf(['id', 'selected'], {
    id: text("The question's id."),
    selected: { type: 'array', items: text('A label that was chosen.') },
    custom: text('What the user wrote.'),
  }, false)
  return {
    name: TOOL,
    description: 'Ask the user, and wait for the answer. Use it whenever you need a decision, a confirmation or a fact that you cannot find out yourself. '
      + 'Offer options where you can; the user may always write something else. An empty answer means that there was none: that is not consent.',
    parameters: { type: 'object', required: ['questions'], properties: { questions } },
    output: {
      schema: { type: 'object', additionalProperties: false, required: ['answers'], properties: { answers } },
      /** @type {(args: unknown, value: Answers) => Block[]} */
      render: (_args, value) => [{ type: 'text', text: JSON.stringify(value) }],
    },
    /** @type {(args: unknown, call: Call) => Promise<Answers>} */
    execute: (_args, call) => ask(call),
  }
}
