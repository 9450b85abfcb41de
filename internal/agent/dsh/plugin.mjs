// Beckon's plugin for DeepSeek Harness. `beckon setup dsh` writes this file.
// Remove it with `beckon setup dsh --remove`: the Harness does not start while
// cordis.patch.yml names a file that is missing.
//
// Each question or approval runs `beckon hook dsh`, with one line of JSON at
// each step: the request, its reply, and our verdict on who won.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { env as inherited } from 'node:process'
import { createInterface } from 'node:readline'
import { setImmediate } from 'node:timers/promises'

/**
 * @typedef {{ command: string[], env?: Record<string, string> }} Config
 * @typedef {{ id: string, selected: string[], custom?: string }} Answer
 * @typedef {{ answers?: Answer[], outcome?: string, reason?: string }} Decision
 * @typedef {Decision & { error?: string }} Reply
 * @typedef {Decision & { verdict: 'won' | 'lost' | 'cancelled' }} Verdict
 * @typedef {{ reply: Promise<Reply>, end(verdict: Verdict): void }} Hook
 *
 * What the plugin uses of the Harness:
 * @typedef {{ type: string, text?: string }} Block
 * @typedef {{ type: string, data: { title?: string, message?: { content: Block[] } } }} SessionEvent
 * @typedef {{ id: string, header?: { cwd?: string }, events?: SessionEvent[] }} Session
 * @typedef {{ get(name: string, agent: Agent): unknown, register(tool: object): () => void }} Tools
 * @typedef {{ session: Session, ctx: { get(service: 'tools'): Tools }, inject(message: object): void }} Agent
 * @typedef {{ token: unknown, name: string, callId: string, arguments: unknown, agent: Agent, signal: AbortSignal }} Call
 * @typedef {{ isError: boolean, value?: Decision, content: Block[], error?: { info?: { code?: string } } }} Result
 * @typedef {{ agent: Agent, toolName: string, callId?: string, reason?: string, signal?: AbortSignal }} Approval
 * @typedef {{
 *   tools: Tools,
 *   agents: { roots(): Agent[] },
 *   effect(start: () => () => void): void,
 *   on(event: 'agent/created' | 'agent/disposed', listener: (event: { agent: Agent }) => void): void,
 *   on(event: 'tools/pre-execute', listener: (call: Call, next: () => unknown) => unknown, options: object): void,
 *   on(event: 'tools/execute', listener: (call: Call, next: () => Promise<Result>) => Promise<Result>): void,
 *   on(event: 'tools/result', listener: (call: Call) => void): void,
 *   on(event: 'approval/request', listener: (request: Approval, next: () => Promise<string>) => Promise<string>, options: object): void,
 * }} Context
 */

export const name = 'beckon'
export const inject = ['tools', 'agents']

const TOOL = 'ask_user_question'

/**
 * @param {Context} ctx
 * @param {Config} config
 */
export function apply(ctx, config) {
  const relay = new Relay(config)
  ctx.effect(() => () => relay.cancel())
  ctx.on('agent/disposed', ({ agent }) => relay.cancel(agent))
  relayQuestions(ctx, relay)
  relayApprovals(ctx, relay)
}

/**
 * Races the stock tool where an agent has it, and stands in for it where not.
 * @param {Context} ctx
 * @param {Relay} relay
 */
function relayQuestions(ctx, relay) {
  /** @type {Map<Agent, () => void>} */
  const shadows = new Map()
  /** @param {Agent} agent */
  const isRoot = agent => ctx.agents.roots().includes(agent)

  /** @param {Call} call */
  const askAlone = async call => {
    if (!isRoot(call.agent)) throw new Error('A subagent cannot ask the user. Put the question in your final result.')
    const hook = relay.start(call.agent, { arguments: call.arguments }, call.signal)
    const { answers, error } = await hook.reply
    if (error) throw new Error(inProse(error))
    hook.end({ verdict: 'won' })
    return { answers }
  }
  /** @param {Agent} agent */
  const shadow = agent => {
    if (isRoot(agent) && !ctx.tools.get(TOOL, agent)) shadows.set(agent, agent.ctx.get('tools').register(shadowTool(askAlone)))
  }
  ctx.agents.roots().forEach(shadow)
  ctx.on('agent/created', ({ agent }) => shadow(agent))
  ctx.on('agent/disposed', ({ agent }) => void shadows.delete(agent))
  ctx.effect(() => () => shadows.forEach(unregister => unregister()))

  ctx.on('tools/execute', async (call, next) => {
    if (call.name !== TOOL || !isRoot(call.agent) || shadows.has(call.agent)) return next()
    const { own, reply } = await relay.race(call, { arguments: call.arguments }, {
      start: next,
      reachedNobody: result => ['NO_PROVIDER', 'INVALID_ARGS'].includes(result.error?.info?.code ?? ''),
      decision: result => (result.isError && result.error?.info?.code !== 'ASK_CANCELLED' ? undefined : { answers: result.value?.answers }),
    })
    if (reply?.answers) return { isError: false, value: { answers: reply.answers }, content: [] }
    if (reply?.error && own.error?.info?.code === 'NO_PROVIDER') throw new Error(inProse(reply.error))
    return own
  })
}

/**
 * @param {Context} ctx
 * @param {Relay} relay
 */
function relayApprovals(ctx, relay) {
  // An approval names its call, but does not carry the arguments.
  /** @type {Map<unknown, Call>} */
  const running = new Map()
  ctx.on('tools/pre-execute', (call, next) => {
    running.set(call.token, call)
    return next()
  }, { prepend: true })
  ctx.on('tools/result', call => void running.delete(call.token))

  ctx.on('approval/request', async (request, next) => {
    const { agent, callId, toolName } = request
    // A model can give two calls one id. Showing neither is better than showing the wrong one.
    const calls = [...running.values()].filter(call => call.agent === agent && call.callId === callId)
    const { own, reply } = await relay.race(request, {
      approval: { tool: toolName, reason: request.reason },
      arguments: calls.length === 1 ? calls[0]?.arguments : undefined,
    }, {
      start: next,
      reachedNobody: outcome => outcome === 'unavailable',
      decision: outcome => (outcome === 'cancelled' ? undefined : { outcome }),
    })
    if (reply?.reason) { // an outcome has no room for it
      const content = [{ type: 'text', text: `The user gave this reason for rejecting the ${toolName} call:\n${reply.reason}` }]
      agent.inject({ id: randomUUID(), role: 'user', content, source: { kind: 'plugin', plugin: name } })
    }
    return reply?.outcome ?? own
  }, { prepend: true })
}

/** Runs the hooks, and ends those that are left when their agent or the plugin goes. */
class Relay {
  /** @type {Map<() => void, Agent>} */
  #waiting = new Map()
  #config

  /** @param {Config} config */
  constructor(config) {
    this.#config = config
  }

  /** @param {Agent} [agent] every agent, if left out */
  cancel(agent) {
    for (const [cancel, owner] of this.#waiting) if (!agent || agent === owner) cancel()
  }

  /**
   * Starts a hook. Its reply never rejects, and only the first verdict counts.
   * @param {Agent} agent
   * @param {object} request
   * @param {AbortSignal} [signal]
   * @returns {Hook}
   */
  start(agent, request, signal) {
    try {
      signal?.throwIfAborted()
      return this.#spawn(agent, request, signal)
    } catch (error) { // whatever is wrong with Beckon, the Harness's own prompt must go on
      return { reply: Promise.resolve({ error: String(error) }), end() {} }
    }
  }

  /** @type {(agent: Agent, request: object, signal?: AbortSignal) => Hook} */
  #spawn(agent, request, signal) {
    const firstLine = JSON.stringify({ ...describe(agent.session), ...request }) + '\n'
    const [program = 'beckon', ...args] = this.#config.command
    const child = spawn(program, args, { env: { ...inherited, ...this.#config.env }, stdio: ['pipe', 'pipe', 'ignore'] })
    /** @type {(reply: Reply) => void} */
    let settle = () => {}
    /** @type {Promise<Reply>} */
    const reply = new Promise(resolve => { settle = resolve })
    /** @param {Verdict} verdict */
    const end = verdict => {
      signal?.removeEventListener('abort', cancel)
      if (this.#waiting.delete(cancel)) child.stdin.end(JSON.stringify(verdict) + '\n')
    }
    /** @param {string} error */
    const fail = error => {
      settle({ error })
      end({ verdict: 'cancelled' })
    }
    const cancel = () => fail('the call was cancelled')

    child.on('error', error => fail(error.message))
    child.on('close', (status, killedBy) => fail(`${program} ended with ${killedBy ?? `status ${status}`}`))
    child.stdin.on('error', () => {}) // the hook has ended, and 'close' says so
    createInterface({ input: child.stdout }).once('line', line => {
      try {
        settle(JSON.parse(line))
      } catch {
        fail(`${program} printed something other than JSON`)
      }
    })
    child.stdin.write(firstLine)
    this.#waiting.set(cancel, agent)
    signal?.addEventListener('abort', cancel)
    return { reply, end }
  }

  /**
   * Runs the Harness's own prompt beside a hook, and closes the loser. The
   * hook has won if there is a reply without an error. If it fails, the
   * Harness's prompt carries on alone.
   * @template T
   * @param {{ agent: Agent, signal?: AbortSignal }} subject what the Harness's prompt takes its signal from
   * @param {object} request
   * @param {{ start(): Promise<T>, reachedNobody(own: T): boolean, decision(own: T): Decision | undefined }} prompt
   * @returns {Promise<{ own: T, reply?: Reply }>}
   */
  async race(subject, request, prompt) {
    const { agent, signal } = subject
    const beaten = new AbortController()
    subject.signal = AbortSignal.any(signal ? [signal, beaten.signal] : [beaten.signal])
    let hook
    try {
      const own = prompt.start()
      // An approval that no screen shows, or that a rule decides, is over before the event loop turns.
      const early = await Promise.race([own, setImmediate()])
      if (early !== undefined && !prompt.reachedNobody(early)) return { own: early }

      hook = this.start(agent, { ...request, on_screen: early === undefined }, signal)
      const hooked = hook.reply
      const reply = await Promise.race([hooked, own.then(result => (prompt.reachedNobody(result) ? hooked : undefined))])
      if (!reply) {
        const decision = prompt.decision(await own)
        if (decision) hook.end({ verdict: 'lost', ...decision })
      } else if (!reply.error) {
        hook.end({ verdict: 'won' })
        beaten.abort()
      }
      return { own: await own, reply }
    } finally {
      hook?.end({ verdict: 'cancelled' })
      subject.signal = signal
    }
  }
}

/** @param {Session} session */
function describe({ id, header, events = [] }) {
  /** @param {SessionEvent | undefined} event */
  const said = event => (event?.data.message?.content ?? []).map(block => (block.type === 'text' ? block.text : '')).join('')
  return {
    session: id,
    dir: header?.cwd,
    title: events.findLast(event => event.type === 'session/title')?.data.title,
    context: said(events.findLast(event => event.type === 'turn/start' || (event.type === 'assistant/message' && said(event)))),
  }
}

/** @param {string} error */
function inProse(error) {
  return `Beckon could not get an answer: ${error}. Ask the user in plain prose in your reply instead.`
}

/**
 * The stock tool's schemas, as plain JSON Schema. The registry does not hold
 * arguments to them, which lets Beckon mend a call that is slightly off.
 * @param {(call: Call) => Promise<Decision>} ask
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
      /** @type {(args: unknown, value: Decision) => Block[]} */
      render: (_args, value) => [{ type: 'text', text: JSON.stringify(value) }],
    },
    /** @type {(args: unknown, call: Call) => Promise<Decision>} */
    execute: (_args, call) => ask(call),
  }
}
