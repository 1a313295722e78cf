// The types that the extension's JSDoc names. Those of VS Code and Node are only on npm, so they
// are left open here, and the test in VS Code checks the calls to them.

declare module "vscode";
declare module "node:*";
declare const Buffer: any;
declare function acquireVsCodeApi(): { postMessage(message: Partial<Choice>): void };

declare namespace Code {
  type Context = any;
  type Document = any;
  type Editor = any;
  type Position = any;
  type Range = any;
  type Session = any;
  type Folder = any;
  type Value = any; // any other of its objects
}

/** As it came in a message of one of the protocols. */
type Json = any;

type Launch = {
  type?: string;
  request?: string;
  name?: string;
  program?: string;
  args?: string[];
  cwd?: string;
  noDebug?: boolean;
  stopAtEnd?: boolean;
  makeUpInputs?: boolean;
};

/** What the user wants to see in the view of the machine. */
type Choice = { grid: string; picture: string; width: number };

type Grid = { side: number; cells: { value: number | null; text: string; on: boolean }[] };

type Picture = {
  type: string;
  width: number;
  height: number;
  channels: number;
  steps: [number, number];
  data: string;
};

/** What the view is sent. A string stands for a drawing that cannot be made, and says why. */
type Scene = {
  choice: Choice;
  names: { grids: string[]; pictures: string[] };
  grid: Grid | string;
  picture: Picture | string;
};

type ProfiledLine = {
  line: number;
  cycles: number;
  called_cycles: number;
  issued: number;
  stall: Record<string, number>;
};

/** The part of --profile-json that the extension reads. */
type Profile = {
  cycles: number;
  line_cycles: number;
  limit?: { label: string; advice: string[] };
  files: { path: string | null; lines: ProfiledLine[] }[];
};
