// The data that decoder/render/viewer.c writes. Times are microseconds from the run's start, texts
// that come as arrays have one entry a language, and a table of numbers has one array a column.

/**
 * @typedef {object} Data
 * @property {number} language
 * @property {string[]} roles
 * @property {string[]} strings
 * @property {Record<'name' | 'isPython' | 'isPlumbing', number[]>} frames
 * @property {Record<'callerDistance' | 'frame', number[]>} nodes of a tree of stacks, counted from 1
 * @property {Record<'role' | 'layer' | 'folded' | 'node', number[]>} parts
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
 * @property {{bytes: number, role: string, layer: string, operator?: string}} [request]
 * @property {string} [tensor] the type and shape of the request
 * @property {string} [stage]
 * @property {string[]} [kept_by]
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
 * @property {Record<'time' | 'duration' | 'launches' | 'name', number[]>} bursts named by their first kernels
 * @property {Record<'time' | 'duration' | 'depth' | 'name', number[]>} spans
 * @property {Record<'time' | 'duration' | 'firstStep' | 'lastStep' | 'phase', number[]>} stages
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
 * @property {Record<'timeGained' | 'tensorsGained' | 'landmarks' | 'changes', number[]>} points each with its count of changes
 * @property {Record<'part' | 'bytesGained', number[]>} changes
 * @property {Record<number, SegmentMap>} maps by point
 * @property {Record<number, TensorGroup[]>} tensors by point
 *
 * @typedef {object} TensorGroup
 * @property {string} shape
 * @property {number} count
 * @property {number} bytes
 * @property {string} role
 * @property {string} layer
 * @property {string} savedBy the operator that keeps them for a backward pass, or empty
 * @property {number} since the step that made the oldest, or 0
 *
 * @typedef {object} SegmentMap
 * @property {number} count of segments, with those left out
 * @property {Record<'bytes' | 'blocks', number[]>} segments each with its count of blocks
 * @property {Record<'idleBefore' | 'bytes' | 'part', number[]>} blocks
 *
 * @typedef {object} Diff
 * @property {object | null} first_divergence
 * @property {string[][]} outcomes
 * @property {{key: string, a: string | null, b: string | null}[]} environment
 * @property {{role: string, layer: string, a_bytes: number, b_bytes: number}[]} memory
 */
export {};
