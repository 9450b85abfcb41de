// The page's own words, in English and Chinese.

import { say } from "./dom.js";
import { load } from "./storage.js";

const en = {
  views: "Views",
  inbox: "Inbox",
  history: "History",
  away: "Away",
  awayHelp: "While you are away, chat gets every question at once",
  settings: "Settings",
  notifications: "Notifications",
  notificationsOn: "You will be told here when an agent asks.",
  notificationsBlocked: "This browser does not allow them here. They need its permission, and HTTPS or localhost.",
  language: "Language",
  appearance: "Appearance",
  automatic: "Automatic",
  light: "Light",
  dark: "Dark",
  machine: "Machine",
  allMachines: "All machines",
  agentsWaiting: "Agents waiting",
  noAgents: "None",
  keyMove: "Next, previous",
  keyOption: "Pick, then Enter",
  keyType: "Type an answer",

  signIn: "Sign in",
  signOut: "Sign out of this browser",
  signInHere: "On the machine where Beckon runs, this opens the inbox and signs you in:",
  signInElsewhere: "For another device, print the address, then open it there or paste it below:",
  address: "Address or token",
  tokenRefused: "Beckon did not accept that token. It may have been replaced.",
  offline: "Offline",
  lost: "Connection lost. Reconnecting… What you see may be out of date.",
  unreachable: "Beckon could not be reached.",

  waiting: (/** @type {number} */ n) => `${n.toLocaleString("en")} waiting for you`,
  allClear: "Nothing is waiting",
  allClearHelp: "When an agent asks, its question appears here.",
  clear: "Clear settled",
  showMore: "Show more",
  andMore: (/** @type {number} */ n) => `${n.toLocaleString("en")} more`,
  search: "Search history",
  found: (/** @type {number} */ n) => `${n} shown`,
  noHistory: "Nothing has been settled yet",
  noMatch: "Nothing matches",
  noMatchHelp: "Search looks in questions, commands, answers, projects and branches.",
  oneQuestion: "Question",
  notFound: "There is no such question",
  notFoundHelp: "The link may be cut short, or the question may be older than the history that Beckon keeps.",
  backToInbox: "Go to the inbox",
  arrivedOne: (/** @type {string} */ who) => `${who} asks`,
  arrivedMany: (/** @type {number} */ n) => `${n} new questions`,

  position: (/** @type {number} */ i, /** @type {number} */ n) => `${i} of ${n}`,
  worksOn: "The agent works on meanwhile",
  expires: (/** @type {string} */ when) => `Expires ${when}`,
  justNow: "just now",
  showContext: "Show what the agent said before",
  directory: "Directory",
  noDirectory: "not given by the agent",
  incomplete: "Beckon could not get all of this, so it can be allowed only in the agent's terminal.",
  terminalOnly: "This cannot be answered here.",
  chooseSeveral: "Choose one or more",
  yourAnswer: "Your answer",
  otherAnswer: "Or type an answer",
  addAnswer: "Add your own",
  denyReason: "Reason, if you deny",
  planReason: "What to change, if it keeps planning",
  send: "Send",
  skip: "Skip",
  queue: "Hold for the next turn",
  blank: "Choose an option or write something first.",
  tooLong: "The answer is larger than the limit of 64 KiB.",
  noVerdict: "No word from Beckon, so your answer may not have arrived. Try again: it cannot be taken twice.",
  tooLate: "Your answer was not used: this was settled first.",
  unsent: "You had typed this, and it was not sent:",
  skipped: "Skipped",
  details: "Details",
  via: (/** @type {string} */ place) => `via ${place}`,

  /** @type {Record<string, string>} */
  kinds: { question: "Question", approval: "Approval", plan: "Plan" },
  /** @type {Record<string, string>} */
  verdicts: {},
  /** @type {Record<string, string>} */
  states: {
    open: "Asked",
    answered: "Answered",
    delivered: "Delivered",
    unconfirmed: "Unconfirmed",
    undelivered: "Not delivered",
    elsewhere: "Settled elsewhere",
    expired: "Expired",
    withdrawn: "Withdrawn",
  },
  /** @type {Record<string, string>} */
  places: { web: "the web inbox", cli: "the command line", terminal: "the terminal", api: "the API", dsh: "DeepSeek Harness", feishu: "Feishu", slack: "Slack", telegram: "Telegram" },
};

/** @type {typeof en} */
const zh = {
  views: "视图",
  inbox: "收件箱",
  history: "历史",
  away: "离开",
  awayHelp: "离开期间，每个问题都会立即发到聊天",
  settings: "设置",
  notifications: "通知",
  notificationsOn: "智能体提问时，会在这里通知你。",
  notificationsBlocked: "浏览器不允许此页面发送通知。通知需要授权，并通过 HTTPS 或 localhost 访问。",
  language: "语言",
  appearance: "外观",
  automatic: "自动",
  light: "浅色",
  dark: "深色",
  machine: "机器",
  allMachines: "所有机器",
  agentsWaiting: "等待中的智能体",
  noAgents: "无",
  keyMove: "下一个、上一个",
  keyOption: "选中后按回车",
  keyType: "输入回答",

  signIn: "登录",
  signOut: "在此浏览器退出登录",
  signInHere: "在运行 Beckon 的机器上执行以下命令，即可打开收件箱并登录：",
  signInElsewhere: "如果使用其他设备，请先打印地址，再在该设备上打开或粘贴到下方：",
  address: "地址或令牌",
  tokenRefused: "Beckon 不接受此令牌，它可能已被更换。",
  offline: "离线",
  lost: "连接已断开，正在重连…… 当前内容可能已过时。",
  unreachable: "无法连接到 Beckon。",

  waiting: (n) => `${n} 个问题等你回答`,
  allClear: "没有待回答的问题",
  allClearHelp: "智能体提问时，问题会出现在这里。",
  clear: "清除已结束",
  showMore: "显示更多",
  andMore: (n) => `还有 ${n} 个`,
  search: "搜索历史",
  found: (n) => `显示 ${n} 条`,
  noHistory: "还没有已结束的问题",
  noMatch: "没有匹配的结果",
  noMatchHelp: "搜索范围包括问题、命令、回答、项目和分支。",
  oneQuestion: "问题",
  notFound: "没有这个问题",
  notFoundHelp: "链接可能不完整，或者该问题已超出 Beckon 保留历史的期限。",
  backToInbox: "前往收件箱",
  arrivedOne: (who) => `${who} 提问`,
  arrivedMany: (n) => `${n} 个新问题`,

  position: (i, n) => `第 ${i} 个，共 ${n} 个`,
  worksOn: "智能体仍在继续工作",
  expires: (when) => `${when} 过期`,
  justNow: "刚刚",
  showContext: "显示智能体之前说的话",
  directory: "目录",
  noDirectory: "智能体未提供",
  incomplete: "Beckon 未能获取完整内容，因此只能在智能体的终端中允许。",
  terminalOnly: "无法在此回答。",
  chooseSeveral: "可多选",
  yourAnswer: "你的回答",
  otherAnswer: "或输入其他回答",
  addAnswer: "补充其他内容",
  denyReason: "拒绝的理由（可选）",
  planReason: "继续规划时要修改什么（可选）",
  send: "发送",
  skip: "跳过",
  queue: "留到下一轮发送",
  blank: "请先选择选项或输入内容。",
  tooLong: "回答超过了 64 KiB 的上限。",
  noVerdict: "Beckon 没有回应，你的回答可能未送达。请重试：回答不会被重复接收。",
  tooLate: "你的回答未被采用：此问题已先一步结束。",
  unsent: "你输入的以下内容没有发送：",
  skipped: "已跳过",
  details: "详情",
  via: (place) => `来自${place}`,

  kinds: { question: "问题", approval: "审批", plan: "计划" },
  verdicts: { Allow: "允许", Deny: "拒绝", Approve: "批准", "Keep planning": "继续规划" },
  states: {
    open: "已提问",
    answered: "已回答",
    delivered: "已送达",
    unconfirmed: "未确认",
    undelivered: "未送达",
    elsewhere: "已在别处处理",
    expired: "已过期",
    withdrawn: "已撤回",
  },
  places: { web: "网页收件箱", cli: "命令行", terminal: "终端", api: " API", dsh: " DeepSeek Harness", feishu: "飞书", slack: " Slack", telegram: " Telegram" },
};

export let language = "en";
export let words = en;

/** Takes up the saved language, or else the browser's, and words index.html in it. */
export function chooseLanguage() {
  const wanted = [load("language"), ...navigator.languages].find((tag) => /^(en|zh)\b/i.test(tag)) ?? "en";
  [language, words] = /^zh/i.test(wanted) ? ["zh-Hans", zh] : ["en", en];
  document.documentElement.lang = language;
  for (const [source, attribute] of [["text", ""], ["label", "aria-label"], ["title", "title"], ["placeholder", "placeholder"]]) {
    for (const element of document.querySelectorAll(`[data-${source}]`)) {
      const text = String(words[/** @type {keyof typeof en} */ (element.getAttribute(`data-${source}`))]);
      if (attribute) element.setAttribute(attribute, text);
      else say(element, text);
    }
  }
}

/**
 * Returns the word for a name, or the name itself if it is one that this page has never met.
 * @param {Record<string, string>} table
 * @param {string} name
 */
export const named = (table, name) => (Object.hasOwn(table, name) && table[name]) || name;

/** @param {import("./question.js").Note | undefined} note */
export const noteText = (note) => (words === zh && note?.text_zh) || note?.text || "";
