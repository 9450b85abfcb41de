// Beckon's extension for GitHub Copilot CLI. It relays approvals, questions, plans and stopped turns,
// and leaves Copilot's own dialogs usable. `beckon setup copilot` writes this file, and `--remove` takes it out.

// @ts-expect-error Copilot CLI supplies the module.
import { joinSession } from '@github/copilot-sdk/extension'
import { Beckon } from '../../source/plugin/client.mjs'

/**
 * @typedef {import('../../source/plugin/client.mjs').Prompt} Asked
 * @typedef {import('../../source/plugin/client.mjs').BeckonAnswer} Answer
 * @typedef {import('../../source/plugin/client.mjs').Given} Taken
 * @typedef {Record<string, any>} Data The data of one of Copilot's events.
 * @typedef {{ id: string, type: string, data: Data, agentId?: string }} SessionEvent
 *
 * @typedef {object} Dialog
 * @property {object} ask the fields of Beckon's ask
 * @property {(answer: Answer) => Promise<{ success: boolean }>} [send] only the first answer succeeds; without it, the dialog is announced
 * @property {(answer: Answer) => string[]} [words] what the model must then be given
 * @property {(answer: Answer, completed: Data) => boolean} [kept] whether Copilot took a wider permission, if one was chosen
 * @property {(completed: Data) => Taken[] | undefined} read what was decided in the terminal; undefined if it was cancelled
 */

const [ALLOW, DENY, WIDER] = [0, 1, 2]
// Past 20 KiB, Copilot gives its model only the start of a tool's result.
const MAX_RESULT = 18_000
// A queued prompt starts the next turn within this time.
const SETTLE = '250ms'
const NOT_KEPT = {
  code: 'permission_not_kept',
  text: 'Copilot CLI went ahead this once, but has not kept the wider permission, so it may ask again',
  text_zh: 'Copilot CLI 本次已继续执行，但未保留更宽的权限，之后可能再次询问',
}

// Only an extension with this handler is told of permission requests. It must not throw, which would refuse the call.
const session = await joinSession({ onPermissionRequest: () => ({ kind: 'no-result' }) })
const beckon = new Beckon()
const agent = {
  kind: 'copilot', session: session.sessionId, dir: process.cwd(), title: '', version: process.env.COPILOT_CLI_BINARY_VERSION, pid: process.ppid,
}

/** @type {Map<string, Set<(data?: Data) => void>>} Who waits for the end of a request or a call, by its id. */
const waiting = new Map()
let said = '' // the last message of this turn
/** @type {string | undefined} */
let failure
let deniedHere = false // Beckon's plain Deny has ended this turn, with nobody at the terminal
let turns = 0 // rises whenever the conversation goes on
/** @type {Asked | undefined} */
let stopped
/** @type {{ prompt: Asked, text: string, id: Promise<string> } | undefined} A reply that no turn has taken yet. */
let reply

/** @type {(id: string) => Promise<Data | undefined>} */
function endOf(id) {
  return new Promise(resolve => waiting.set(id, (waiting.get(id) ?? new Set()).add(resolve)))
}

/** @type {(id: string, data?: Data) => void} */
function ended(id, data) {
  waiting.get(id)?.forEach(resolve => resolve(data))
  waiting.delete(id)
}

/**
 * Races a dialog against Beckon.
 * @param {Data} request
 * @param {Dialog} dialog
 */
async function relay(request, dialog) {
  const prompt = beckon.ask(agent, { ...dialog.ask, context: said, on_screen: true, announce: !dialog.send })
  const completed = endOf(request.requestId)
  const result = request.toolCallId && endOf(request.toolCallId)
  const answer = await Promise.race([prompt.answer, completed.then(() => undefined)])
  const sent = answer && await dialog.send?.(answer).catch(() => undefined)
  const end = await completed
  if (!answer || !sent?.success) {
    const answers = end && dialog.read(end)
    return prompt.end(answers || !dialog.send ? 'elsewhere' : 'dropped', { answers })
  }
  if (end && dialog.kept?.(answer, end) === false) return prompt.end('ended', { note: NOT_KEPT })
  const words = dialog.words?.(answer).filter(Boolean) ?? []
  if (words.length === 0 || !result) return prompt.end('taken')
  const call = await result
  const given = call?.result?.content ?? call?.error?.message ?? ''
  prompt.end(words.every(text => given.includes(text)) ? 'taken' : call ? 'changed' : 'ended')
}

/** Keeps a path from passing for two, or for a line of a diff. @param {string} path */
const quoted = path => (/["\n\r\t]|, /.test(path) ? JSON.stringify(path) : path)

/** @type {(request: Data, shown: Data) => { header: string, question: string, detail?: string }} */
function describe(request, shown) {
  const outside = shown.kind === 'path' ? ` It uses ${shown.paths.map(quoted).join(', ')}, outside the folders that Copilot may use.` : ''
  const unboxed = request.requestSandboxBypass ? ' outside the sandbox' : ''
  if (request.sandboxPathGrant || request.requestSandboxPermissive) return { header: request.kind, question: 'Allow this, and loosen the sandbox?' }
  if (request.kind === 'shell') {
    const dir = request.resolvedWorkingDirectory ?? request.commandSegments?.[0]?.workingDirectory ?? agent.dir
    const where = dir === agent.dir ? '' : ` in ${quoted(dir)}`
    const warning = request.warning ? ` Copilot warns: ${request.warning.replace(/\s+/g, ' ')}` : ''
    return { header: 'Shell', question: `Run this command${where}${unboxed}?${outside}${warning}`, detail: request.fullCommandText }
  }
  if (request.kind === 'write' && request.diff.match(/^diff --git /gm)?.length === 1 && request.diff.includes('\n@@')) {
    const [file, created] = [quoted(request.fileName), request.diff.includes('\n--- a/dev/null\n')]
    const behind = request.resolvedPath && request.resolvedPath !== request.fileName ? `, which leads to ${quoted(request.resolvedPath)}` : ''
    const to = request.diff.includes('\n+++ b/dev/null\n') ? '/dev/null' : file
    const detail = `--- ${created ? '/dev/null' : file}\n+++ ${to}${request.diff.slice(request.diff.indexOf('\n@@'))}`
    return { header: 'Edit', question: `Change ${file}${behind}${unboxed}?${outside}`, detail }
  }
  return { header: request.toolName ?? request.kind, question: `Allow this${unboxed}?${outside}` }
}

/** The dialog's own wider permission, for the session. @param {Data} shown */
function widerOf(shown) {
  if (!shown.canOfferSessionApproval || shown.requestSandboxBypass || shown.managedApprovalRequired) return undefined
  if (shown.kind === 'write') {
    const option = { label: 'Allow edits for this session', description: 'Allows every edit in the folders that Copilot may use, for the rest of this session.' }
    return { option, approval: { kind: 'write' } }
  }
  const { commandIdentifiers } = shown
  if (shown.kind !== 'commands' || !commandIdentifiers?.length) return undefined
  const names = commandIdentifiers.map(quoted).join(', ')
  const label = `Allow ${/^[\w .-]{1,20}$/.test(names) ? names : 'such commands'} for this session`
  const description = `Allows ${names}, with any arguments, for the rest of this session.`
  return { option: { label, description }, approval: { kind: 'commands', commandIdentifiers } }
}

/** @type {(data: Data) => Dialog} */
function approval({ requestId, permissionRequest, promptRequest = {} }) {
  const wider = widerOf(promptRequest)
  const prompt = { ...describe(permissionRequest, promptRequest), wider: wider?.option, rule: { max_length: MAX_RESULT } }
  return {
    ask: { kind: 'approval', questions: [prompt], arguments: { ...permissionRequest, toolCallId: undefined } },
    send: async ({ allow, text, answers }) => {
      const allowing = answers[0].options?.[0] === WIDER ? { kind: 'approve-for-session', approval: wider?.approval } : { kind: 'approve-once' }
      deniedHere = !allow && !text
      const sent = await session.rpc.permissions.handlePendingPermissionRequest({ requestId, result: allow ? allowing : { kind: 'reject', feedback: text } })
      deniedHere &&= sent.success
      return sent
    },
    words: ({ text }) => [text ?? ''],
    kept: ({ answers }, { result }) => answers[0].options?.[0] !== WIDER || result.kind === 'approved-for-session',
    read: ({ result }) => {
      if (result.kind === 'cancelled') return undefined
      return [result.kind.startsWith('approved') ? { options: [ALLOW] } : { options: [DENY], custom: result.feedback }]
    },
  }
}

/** The other ways in which a plan's dialog can let Copilot go on. @type {Record<string, { label: string, description: string }>} */
const PLAN_MODES = {
  autopilot: { label: 'Approve, and use autopilot for this session', description: 'Works on without asking for a next prompt, until it holds the task done, and may make edits without asking.' },
  autopilot_fleet: { label: 'Approve, and use autopilot with subagents for this session', description: 'The same as autopilot, with subagents working side by side.' },
  exit_only: { label: 'Approve, and wait for my next prompt', description: 'Leaves plan mode, and starts no work.' },
}

/** @type {(data: Data) => Dialog} */
function plan({ requestId, summary, planContent, actions = [] }) {
  const detail = [summary, planContent].filter(Boolean).join('\n\n')
  const modes = Object.keys(PLAN_MODES).filter(mode => actions.includes(mode))
  const [wider, ...more] = modes.map(mode => PLAN_MODES[mode])
  /** @param {Answer} answer */
  const modeOf = ({ answers }) => modes[(answers[0].options?.[0] ?? ALLOW) - WIDER] ?? 'interactive'
  return {
    ask: { kind: 'plan', questions: [{ question: 'Go ahead with this plan?', detail, wider, more_wider: more, rule: { max_length: MAX_RESULT } }] },
    send: answer => session.rpc.ui.handlePendingExitPlanMode({
      requestId, response: answer.allow ? { approved: true, selectedAction: modeOf(answer) } : { approved: false, feedback: answer.text },
    }),
    kept: (answer, { selectedAction }) => !answer.allow || selectedAction === modeOf(answer),
    words: ({ text }) => [text ?? ''],
    read: ({ approved, feedback }) => [approved ? { options: [ALLOW] } : { options: [DENY], custom: feedback }],
  }
}

/** @type {(field: Data) => { label: string, value: unknown }[]} */
function choicesOf(field) {
  if (field.type === 'boolean') return [{ label: 'Yes', value: true }, { label: 'No', value: false }]
  const { enum: values, enumNames, oneOf, anyOf } = field.items ?? field
  return values?.map((/** @type {string} */ value, /** @type {number} */ i) => ({ label: enumNames?.[i] ?? value, value }))
    ?? (oneOf ?? anyOf ?? []).map((/** @type {Data} */ choice) => ({ label: choice.title ?? choice.const, value: choice.const }))
}

/** @type {(field: Data, given: Answer['answers'][0]) => unknown} */
function valueOf(field, { options = [], custom }) {
  // The model could not tell a choice with no text from no answer.
  const values = options.map(i => (String(choicesOf(field)[i].value).trim() ? choicesOf(field)[i].value : `Option ${i + 1}`))
  if (custom) values.push(field.type === 'number' || field.type === 'integer' ? Number(custom) : custom)
  if (field.type === 'array') return values.length > 0 ? values : undefined
  return values.length > 1 ? values.join('\n') : values[0]
}

/**
 * The model's own form only suggests its choices, but an MCP server's must be kept to, so that one is announced.
 * @type {(data: Data) => Dialog}
 */
function form({ requestId, message, requestedSchema, elicitationSource, url }) {
  /** @type {[string, Data][]} */
  const fields = Object.entries(requestedSchema?.properties ?? {})
  if (elicitationSource || url || fields.length === 0) return notice(message, url)
  const questions = fields.map(([id, field]) => ({
    id,
    header: field.title ?? id,
    question: [message, field.description ?? (fields.length > 1 && (field.title ?? id))].filter(Boolean).join('\n\n') || id,
    options: choicesOf(field).map(({ label }) => ({ label })),
    multi_select: field.type === 'array',
    strict: field.type === 'boolean',
    rule: { format: field.format ?? field.type, min: field.minimum, max: field.maximum, max_length: Math.floor(MAX_RESULT / fields.length) },
  }))
  /** @param {Answer} answer */
  const contentOf = ({ answers }) => fields.map(([id, field], i) => [id, valueOf(field, answers[i])]).filter(([, value]) => value !== undefined)
  return {
    ask: { questions },
    send: answer => {
      const content = contentOf(answer)
      const result = content.length > 0 ? { action: 'accept', content: Object.fromEntries(content) } : { action: 'decline' }
      return session.rpc.ui.handlePendingElicitation({ requestId, result })
    },
    words: answer => contentOf(answer).flatMap(([, value]) => value).filter(value => typeof value === 'string'),
    read: ({ action, content = {} }) => action === 'cancel' ? undefined : fields.map(([id, field]) => ({
      id, selected: [content[id] ?? []].flat().map(value => choicesOf(field).find(choice => choice.value === value)?.label ?? String(value)),
    })),
  }
}

/** @type {(question: string, detail?: string) => Dialog} */
function notice(question, detail) {
  return { ask: { questions: [{ question: question || 'Copilot CLI is waiting at a dialog', detail }] }, read: () => [] }
}

/** @type {Record<string, (data: Data) => Dialog>} */
const dialogs = {
  'permission.requested': approval,
  'elicitation.requested': form,
  'exit_plan_mode.requested': plan,
  'user_input.requested': ({ question }) => notice(question),
  'auto_mode_switch.requested': () => notice('Copilot CLI has met a rate limit, and asks whether to change its model'),
  'session_limits_exhausted.requested': () => notice("Copilot CLI has used up this session's limit, and asks how to go on"),
}

/** The session that the terminal shows. One that has been cleared takes prompts for a moment more. @returns {Promise<string | undefined>} */
async function onScreen() {
  const shown = await session.connection.sendRequest('session.getForeground', {}).catch(() => undefined)
  return shown?.sessionId
}

/** Offers the turn that has just ended, unless a background agent will start the next. */
async function offerTurn() {
  const turn = turns
  const shown = await onScreen() === agent.session
  /** @type {{ tasks: Data[] }} */
  const { tasks } = await session.rpc.tasks.list().catch(() => ({ tasks: [] }))
  const running = tasks.filter(({ status }) => status === 'running')
  if (turn !== turns || running.some(({ type }) => type === 'agent')) return
  const names = running.slice(0, 3).map(task => (task.description || task.command).split('\n')[0]).join('; ')
  const note = names ? { code: 'background_task', text: `Still running in the background: ${names}`, text_zh: `仍在后台运行：${names}` } : undefined
  const fields = { message: said, error: failure, delay: SETTLE, note }
  const prompt = stopped = beckon.turn(agent, fields)
  const text = (await prompt.answer)?.text
  if (!text || (shown && await onScreen() !== agent.session) || turn !== turns) return prompt.end('dropped')
  reply = { prompt, text, id: session.send({ prompt: text }) }
  reply.id.catch(() => prompt.end('ended'))
}

/** Finds out whether a new prompt is the reply, and takes back a reply that it has overtaken. @param {Data} message */
async function prompted(message) {
  const sent = reply
  const ours = sent && await sent.id.catch(() => undefined)
  if (sent && ours === message.messageId) {
    reply = undefined
    return sent.prompt.end((message.transformedContent ?? message.content).includes(sent.text) ? 'taken' : 'changed')
  }
  if (!message.source && !message.isAutopilotContinuation) beckon.state(agent, undefined, { typed: true })
  if (!sent) return
  /** @type {{ items: Data[] }} */
  const { items } = await session.rpc.queue.pendingItems()
  const queued = items.find(({ messageId }) => messageId === ours)
  if (queued && (await session.rpc.queue.removeAt({ id: queued.id })).removed) {
    reply = undefined
    sent.prompt.end('dropped')
  }
}

/** Follows the main agent. @type {(type: string, data: Data) => Promise<void>} */
async function follow(type, data) {
  switch (type) {
    case 'user.message':
      [said, failure, deniedHere] = ['', undefined, false]
      turns++
      beckon.state(agent, 'working')
      return prompted(data)
    case 'assistant.turn_start':
      turns++
      failure = undefined
      return beckon.state(agent, 'working')
    case 'assistant.message':
    case 'session.task_complete':
      said = data.content || data.summary || said
      return
    case 'session.error':
      failure = data.message
      return
    case 'assistant.idle': // unlike session.idle, it does not wait for a background command
      return data.aborted && !deniedHere ? beckon.state(agent, 'idle') : offerTurn()
    case 'session.idle': // nothing that is still open will end now
      return [...waiting.keys()].forEach(id => ended(id))
    case 'session.snapshot_rewind':
    case 'session.context_cleared':
      turns++
      return stopped?.end('dropped')
    case 'session.title_changed':
    case 'session.context_changed':
      Object.assign(agent, { title: data.title ?? agent.title, dir: data.cwd ?? agent.dir })
      return beckon.state(agent, undefined)
  }
}

/** @param {SessionEvent} event */
async function handle({ type, data, agentId }) {
  if (type.endsWith('.completed')) return ended(data.requestId, data)
  if (type === 'tool.execution_complete') return ended(data.toolCallId, data)
  if (!dialogs[type]) return agentId ? undefined : follow(type, data)
  if (!data.resolvedByHook) return relay({ toolCallId: data.permissionRequest?.toolCallId, ...data }, dialogs[type](data))
}

/** Returns the events of the present turn, since Copilot takes a prompt before its extensions have loaded. */
async function turnSoFar() {
  /** @type {SessionEvent[]} */
  let events = []
  for (let page = { hasMore: true, cursor: undefined, events }; page.hasMore;) {
    page = await session.rpc.eventLog.read({ cursor: page.cursor, max: 1000 })
    for (const event of page.events) {
      if (event.type === 'session.resume' || (event.type === 'user.message' && !event.agentId)) events = []
      events.push(event)
    }
  }
  const settled = new Set(events.filter(({ type }) => type.endsWith('.completed')).map(({ data }) => data.requestId))
  return events.map(event => (dialogs[event.type] && settled.has(event.data.requestId) ? { ...event, type: 'settled' } : event))
}

/** Copilot's own dialog stays, whatever goes wrong here. @param {SessionEvent} event */
const take = event => void handle(event).catch(() => {})

// `copilot -p` has nobody at it. No event says so, and one missing sign alone should not silence a terminal.
if (session.capabilities.ui?.canvases || await onScreen()) {
  /** @type {SessionEvent[] | undefined} */
  let early = []
  session.on((/** @type {SessionEvent} */ event) => (early ? early.push(event) : take(event)))
  const missed = await turnSoFar().catch(() => [])
  const seen = new Set(missed.map(({ id }) => id))
  beckon.state(agent, 'idle')
  for (const event of [...missed, ...early.filter(({ id }) => !seen.has(id))]) take(event)
  early = undefined
}
