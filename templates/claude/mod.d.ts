// The part of Claude Code's mod interface that register.js uses.
export interface Engine {
  session: { id(): Promise<string> }
  process: {
    run(argv: string[], init: { stdin: string; timeoutMs: number }): Promise<{ stdout: string }>
  }
  command: { list(): Promise<{ name: string }[]>; run(input: { command: string }): Promise<unknown> }
  prompt: { submit(input: { text: string; asUser: boolean }): Promise<unknown> }
  ui: { log(text: string): void }
}

export interface TurnEvent {
  agentId?: string
  reason?: 'answer' | 'aborted' | 'refusal' | 'error'
}

export type On = (
  name: 'turn.start' | 'turn.complete',
  handler: ($: Engine, event: TurnEvent, next: (event: TurnEvent) => Promise<unknown>) => unknown,
) => void
