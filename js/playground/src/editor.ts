import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { javascriptLanguage } from '@codemirror/lang-javascript';
import { bracketMatching, HighlightStyle, indentOnInput, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import { setDiagnostics } from '@codemirror/lint';
import { Compartment, EditorState, Prec } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

/** Only for colour. The core is what reads a policy. */
const policyLanguage = StreamLanguage.define({
  token(stream) {
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return 'comment';
    if (stream.match(/^"(\\.|[^"\\])*"?/)) return 'string';
    if (!stream.match(/^[^\s"#,()[\]<>=!]+/)) stream.next();
    const word = stream.current();
    if (stream.string.slice(0, stream.start).trim() === '') return { allow: 'inserted', deny: 'deleted', ask: 'changed', limit: 'heading' }[word] ?? null;
    if (/^(call|read|write|fetch|env|if|after|per|and|or|not|in|exists|matches|under|at|calls)$/.test(word)) return 'keyword';
    return /^-?[\d.]+$/.test(word) ? 'number' : null;
  },
});

const LANGUAGES = { js: javascriptLanguage.configure({ dialect: 'ts' }), sh: StreamLanguage.define(shell), policy: policyLanguage };

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, color: 'var(--quiet)', fontStyle: 'italic' },
  { tag: tags.keyword, color: 'var(--keyword)' },
  { tag: [tags.string, tags.regexp], color: 'var(--string)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--number)' },
  { tag: [tags.function(tags.propertyName), tags.function(tags.variableName), tags.standard(tags.variableName)], color: 'var(--info)' },
  { tag: tags.inserted, color: 'var(--allow)', fontWeight: '700' },
  { tag: tags.deleted, color: 'var(--deny)', fontWeight: '700' },
  { tag: tags.changed, color: 'var(--ask)', fontWeight: '700' },
  { tag: tags.heading, color: 'var(--info)', fontWeight: '700' },
]);

/** Tab is left to the browser, so that the keyboard is never trapped. */
export class Editor {
  private readonly view: EditorView;
  private readonly language = new Compartment();

  constructor(
    parent: HTMLElement,
    private readonly label: string,
    private readonly onChange: () => void = () => undefined,
  ) {
    this.view = new EditorView({ parent });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  load(text: string, language: keyof typeof LANGUAGES): void {
    const extensions = [
      lineNumbers(),
      history(),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(COLOURS),
      this.language.of(LANGUAGES[language]),
      Prec.high(keymap.of([{ key: 'Ctrl-Enter', run: () => true }, { key: 'Meta-Enter', run: () => true }])), // they run the script
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': this.label, tabindex: '0' }),
      EditorView.updateListener.of((update) => update.docChanged && this.onChange()),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
  }

  setLanguage(language: keyof typeof LANGUAGES): void {
    this.view.dispatch({ effects: this.language.reconfigure(LANGUAGES[language]) });
  }

  /** Underlines the word at a place. Lines and characters count from 1, and a line of 0 clears the mark. */
  mark(lineNumber: number, column: number, message: string): void {
    const { state } = this.view;
    const marks = [];
    if (lineNumber >= 1 && lineNumber <= state.doc.lines) {
      const line = state.doc.line(lineNumber);
      const before = [...line.text].slice(0, Math.max(0, column - 1)).join('').length;
      const word = /^\S*/.exec(line.text.slice(before))![0];
      marks.push({ from: line.from + before, to: line.from + before + word.length, severity: 'error' as const, message });
    }
    this.view.dispatch(setDiagnostics(state, marks));
    this.view.contentDOM.ariaInvalid = String(marks.length > 0);
  }
}
