/**
 * One execution. Events are numbered by their rows, and each of the lists from
 * host to lines has an item for each.
 * @typedef {object} Data
 * @property {string} label
 * @property {boolean} lamport
 * @property {string[]} hosts
 * @property {string[]} colours
 * @property {string[]} files
 * @property {number[]} host
 * @property {number[]} counter
 * @property {number[]} file
 * @property {number[]} line
 * @property {string[]} message
 * @property {string[]} lines
 * @property {Record<number, string>} faults
 * @property {number[]} sends the event that sent each message
 * @property {number[]} receives the event that received it, rising
 */

export const NEITHER = 0, PAST = 1, FUTURE = 2, CHOSEN = 3;

/** An execution, and what the reader has chosen, hidden and searched for in it. */
export class Model {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.size = data.host.length;
    this.hidden = data.hosts.map(() => false);
    this.chosen = -1;
    /** How each event stands to the chosen one. */
    this.relation = new Uint8Array(this.size);
    /** 1 for each event that the search matches. */
    this.matches = new Uint8Array(this.size);
    /** The events that are shown, from the top. */
    this.shown = new Int32Array(0);
    /** Each event's place in shown, or -1. */
    this.rowOf = new Int32Array(this.size);
    /** Each host's place among those that are shown, or -1. */
    this.laneOf = new Int32Array(data.hosts.length);
    this.lanes = 0;
    /** @type {string[] | undefined} */
    this.searchable = undefined;
    this.arrange();
  }

  /** Takes account of hidden. */
  arrange() {
    this.lanes = 0;
    this.hidden.forEach((hidden, host) => { this.laneOf[host] = hidden ? -1 : this.lanes++; });
    const shown = new Int32Array(this.size);
    let rows = 0;
    this.data.host.forEach((host, event) => {
      this.rowOf[event] = this.hidden[host] ? -1 : rows;
      if (!this.hidden[host]) shown[rows++] = event;
    });
    this.shown = shown.subarray(0, rows);
  }

  /**
   * Chooses an event, or none with -1, and works out its past and its future.
   * Causes are above their effects, so one pass over the messages each way does.
   * @param {number} chosen
   */
  choose(chosen) {
    const { hosts, host, sends, receives } = this.data;
    this.chosen = chosen;
    if (chosen < 0) {
      this.relation.fill(NEITHER);
      return;
    }
    const lastPast = hosts.map(() => -1), firstFuture = hosts.map(() => this.size);
    lastPast[host[chosen]] = firstFuture[host[chosen]] = chosen;
    for (let m = sends.length - 1; m >= 0; m--) {
      if (receives[m] <= lastPast[host[receives[m]]]) lastPast[host[sends[m]]] = Math.max(lastPast[host[sends[m]]], sends[m]);
    }
    for (let m = 0; m < sends.length; m++) {
      if (sends[m] >= firstFuture[host[sends[m]]]) firstFuture[host[receives[m]]] = Math.min(firstFuture[host[receives[m]]], receives[m]);
    }
    for (let event = 0; event < this.size; event++) {
      this.relation[event] = event <= lastPast[host[event]] ? PAST : event >= firstFuture[host[event]] ? FUTURE : NEITHER;
    }
    this.relation[chosen] = CHOSEN;
  }

  /**
   * Returns how many events, hidden or not, stand so to the chosen one.
   * @param {number} relation
   */
  count(relation) {
    return this.relation.reduce((n, r) => n + Number(r === relation), 0);
  }

  /** @param {number} event */
  name(event) {
    return `${this.data.hosts[this.data.host[event]]}:${this.data.counter[event]}`;
  }

  /**
   * Marks the events that have some text, in any letter case, and returns how
   * many of them are shown.
   * @param {string} text
   */
  search(text) {
    if (text === "") {
      this.matches.fill(0);
      return 0;
    }
    const wanted = text.toLowerCase();
    this.searchable ??= this.data.lines.map((lines, event) => `${this.name(event)} ${this.data.message[event]}\n${lines}`.toLowerCase());
    this.searchable.forEach((searchable, event) => { this.matches[event] = Number(searchable.includes(wanted)); });
    return this.shown.reduce((n, event) => n + this.matches[event], 0);
  }

  /**
   * Returns the nearest shown event after the chosen one, or before it, that
   * passes a test. It goes round the end, and returns -1 if there is none.
   * @param {1 | -1} step
   * @param {(event: number) => boolean} passes
   */
  next(step, passes) {
    const from = this.chosen < 0 && step < 0 ? 0 : this.chosen;
    for (let i = 1; i <= this.size; i++) {
      const event = (from + i * step + this.size) % this.size;
      if (this.rowOf[event] >= 0 && passes(event)) return event;
    }
    return -1;
  }
}
