// The data that decoder/render/viewer.c writes. Times are microseconds from the run's start, texts
// that come as arrays have one entry a language, and flat arrays repeat the fields named.

/**
 * @typedef {object} Data
 * @property {number} language
 * @property {string[]} roles
 * @property {string[]} strings
 * @property {number[]} nodes distance back to the caller's node; string * 4, + 1 for Python, + 2 for plumbing
 * @property {number[]} parts role, layer, layer with its numbers folded, node
 * @property {Run[]} runs
 * @property {Diff} [diff]
 *
 * @typedef {object} Run
 * @property {string} name
 * @property {boolean} simulated
 * @property {number} start microseconds since 1970
 * @property {number} process the one with the verdict, or -1
 * @property {number} device
 * @property {Answer[]} answer
 * @property {Process[]} processes
 *
 * @typedef {object} Answer
 * @property {string} kind
 * @property {string} heading
 * @property {string} summary
 * @property {string} confidence
 * @property {{bytes: number, role: string, layer: string}} [request]
 * @property {string[]} evidence
 * @property {string[]} consequences
 * @property {string[]} advice
 * @property {string[]} notes
 * @property {string[]} damage
 *
 * @typedef {object} Process
 * @property {string} title
 * @property {string} command
 * @property {number} begin
 * @property {number} end
 * @property {number} events
 * @property {number} dropped
 * @property {string[]} ending
 * @property {Mark[]} marks
 * @property {StoredTrack[]} tracks
 * @property {number[]} bursts time, duration, launches, first kernel's string
 * @property {number[]} spans time, duration, depth, string
 *
 * @typedef {object} Mark
 * @property {'failure' | 'error' | 'handled' | 'crash'} kind
 * @property {number} time
 * @property {string} text
 * @property {number} count
 * @property {string} layer
 * @property {number} node
 *
 * @typedef {object} StoredTrack
 * @property {string} title
 * @property {number} device
 * @property {number} capacity 0 if unknown
 * @property {number} foreign in use before the process took anything
 * @property {boolean} thinned
 * @property {number[]} points time since the last, tensor bytes gained, landmarks, count of changes
 * @property {number[]} changes part, bytes gained
 * @property {Record<number, SegmentMap>} maps by point
 *
 * @typedef {object} SegmentMap
 * @property {number} count of segments, with those left out
 * @property {number[][]} segments size and whether it is a cache's; then idle bytes before, size, part
 *
 * @typedef {object} Diff
 * @property {object | null} first_divergence
 * @property {string[][]} outcomes
 * @property {{key: string, a: string | null, b: string | null}[]} environment
 * @property {{role: string, layer: string, a_bytes: number, b_bytes: number}[]} memory
 */
export {};
