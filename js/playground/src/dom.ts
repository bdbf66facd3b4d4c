// Text from scripts reaches the page only as text nodes: nothing in the playground parses HTML.

export function byId(id: string): HTMLElement {
  return document.getElementById(id)!;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** hutch's messages put rules and names between backticks. */
export function withCode(message: string): (Node | string)[] {
  return message.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? element('code', {}, part) : part));
}
