// The client of `beckon plugin`, which set-up copies into each plugin that imports it.
// It imports under names of its own, since it then shares a file with that plugin.
import { spawn as spawnBeckon } from 'node:child_process'
import { createInterface as linesOf } from 'node:readline'

/**
 * @typedef {{ binary: string, env?: Record<string, string> }} Launch
 * @typedef {{ kind: string, session: string, dir?: string, title?: string, version?: string, pid?: number }} BeckonAgent
 * @typedef {{ id?: string, options?: number[], selected?: string[], custom?: string, by?: string }} Given
 * @typedef {{ id: string, selected: string[], options?: number[], custom?: string }} Chosen
 * @typedef {{ answers: Chosen[], text?: string, allow?: boolean }} BeckonAnswer
 * @typedef {{ code: string, text: string, text_zh?: string }} Note
 * @typedef {'taken' | 'heard' | 'changed' | 'elsewhere' | 'dropped' | 'ended'} Outcome
 *
 * @typedef {object} Prompt
 * @property {BeckonAgent} agent
 * @property {Promise<BeckonAnswer | undefined>} answer undefined if the prompt closed without one; it never rejects
 * @property {string} [error] why it closed
 * @property {(outcome: Outcome, more?: { answers?: Given[], note?: Note }) => void} end only the first call counts
 */

/** @type {Launch} */
const LAUNCH = { binary: 'beckon' }

/** One `beckon plugin` process, started when it is first needed. Whatever is wrong with Beckon, no method throws. */
export class Beckon {
  /** @type {import('node:child_process').ChildProcess | undefined} */
  #child
  /** @type {Map<string, { prompt: Prompt, turn: boolean, answered: boolean, settle(answer?: BeckonAnswer): void }>} */
  #open = new Map()
  #launch

  /** @param {Launch} [launch] */
  constructor(launch = LAUNCH) {
    this.#launch = launch
  }

  /**
   * Says what an agent is doing. Work overtakes its turn, and `gone` ends all that it asked.
   * @param {BeckonAgent} agent
   * @param {'working' | 'idle' | 'failed' | 'gone' | undefined} state
   * @param {{ typed?: boolean }} [more] typed says that a person has just typed a prompt
   */
  state(agent, state, more) {
    for (const { prompt, turn, answered } of this.#open.values()) {
      if (prompt.agent.session !== agent.session) continue
      // An answer that is still in the pipe must not reach the new turn.
      if (state === 'working' && turn && !answered) prompt.end('dropped')
      if (state === 'gone') prompt.end(answered ? 'ended' : 'dropped')
    }
    this.#send({ type: 'agent', agent, state, ...more })
  }

  /** @type {(agent: BeckonAgent, fields: object) => Prompt} */
  ask(agent, fields) {
    return this.#raise('ask', agent, fields)
  }

  /** @type {(agent: BeckonAgent, fields: { message?: string, error?: string, commands?: string, delay?: string, announce?: boolean }) => Prompt} */
  turn(agent, fields) {
    return this.#raise('turn', agent, fields)
  }

  /** Ends every prompt, and lets the process go. */
  close() {
    for (const { prompt, answered } of this.#open.values()) prompt.end(answered ? 'ended' : 'dropped')
    this.#child?.stdin?.end()
    this.#child = undefined
  }

  /** @type {(type: string, agent: BeckonAgent, fields: object) => Prompt} */
  #raise(type, agent, fields) {
    const key = crypto.randomUUID()
    /** @type {(answer?: BeckonAnswer) => void} */
    let settle = () => {}
    /** @type {Prompt} */
    const prompt = {
      agent,
      answer: new Promise(resolve => { settle = resolve }),
      end: (outcome, more) => {
        if (this.#forget(key, 'the call was cancelled')) this.#send({ type: 'outcome', key, outcome, ...more })
      },
    }
    this.#open.set(key, { prompt, turn: type === 'turn', answered: false, settle })
    this.#send({ type, key, agent, ...fields })
    return prompt
  }

  /** @type {(key: string, error: string) => boolean} */
  #forget(key, error) {
    const entry = this.#open.get(key)
    if (entry && !entry.answered) entry.prompt.error = error
    entry?.settle()
    return this.#open.delete(key)
  }

  /** @param {string} error */
  #fail(error) {
    for (const key of this.#open.keys()) this.#forget(key, error)
    this.#child?.stdin?.destroy()
    this.#child = undefined
  }

  /** @param {object} line */
  #send(line) {
    try {
      this.#child ??= this.#start()
      this.#child.stdin?.write(JSON.stringify(line) + '\n')
      this.#hold()
    } catch (error) {
      this.#fail(String(error))
    }
  }

  /** Keeps the agent from exiting only while it waits for an answer. */
  #hold() {
    const method = [...this.#open.values()].some(({ turn }) => !turn) ? 'ref' : 'unref'
    for (const handle of [this.#child, this.#child?.stdin, this.#child?.stdout]) /** @type {any} */ (handle)?.[method]?.()
  }

  #start() {
    const { binary, env } = this.#launch
    // Detached, it outlives a signal to the agent's group for long enough to report the agent's end.
    const child = spawnBeckon(binary, ['plugin'], { env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'ignore'], detached: true })
    /** @param {string} error */
    const fail = error => {
      if (this.#child === child) this.#fail(error)
    }
    child.on('error', error => fail(error.message))
    child.on('close', (status, signal) => fail(`${binary} ended with ${signal ?? `status ${status}`}`))
    child.stdin.on('error', () => {}) // it has ended, and 'close' says so
    linesOf({ input: child.stdout }).on('line', text => {
      try {
        this.#receive(JSON.parse(text))
      } catch {
        fail(`${binary} printed something other than JSON`)
      }
    })
    return child
  }

  /** @param {BeckonAnswer & { type: string, key: string, error: string }} line */
  #receive(line) {
    const entry = this.#open.get(line.key)
    if (entry && line.type === 'answer') {
      entry.answered = true
      entry.settle(line)
    } else if (line.type === 'closed') {
      this.#forget(line.key, line.error)
      this.#hold()
    }
  }
}
