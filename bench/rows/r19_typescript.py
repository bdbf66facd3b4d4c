from row import Row, hutch_command
from timing import seconds_a_process

# Ten lines, with each name numbered. What stands between «» is left out of the JavaScript.
PART = """«interface Order# { id: string; total: number; tags?: readonly string[] }»
const orders#«: Order#[]» = [{ id: 'a', total: 5 }, { id: 'b', total: 7, tags: ['rush'] }];
function groupBy#«<T, K extends string>»(items«: T[]», key«: (item: T) => K»)«: Record<K, T[]>» {
  const groups = {}« as Record<K, T[]>»;
  for (const item of items) (groups[key(item)] ??= []).push(item);
  return groups;
}
const byKind# = groupBy#(orders#, (order«: Order#») => (order.tags?.length ? 'tagged' : 'plain'));
const sum# = (list«: Order#[]»)«: number» => list.reduce((sum, { total }) => sum + total, 0);
if (sum#(byKind#.tagged«!») !== 7) throw new Error(`wrong sum in part #`);
"""
MARKED = "".join(PART.replace("#", str(number)) for number in range(5)) + "1+1"
TYPESCRIPT = MARKED.replace("«", "").replace("»", "")
JAVASCRIPT = "".join(piece.rpartition("»")[2] for piece in MARKED.split("«"))


def measure(subject: str) -> float:
    typed, plain = (seconds_a_process([hutch_command(), "run", "-e", code], "2") for code in (TYPESCRIPT, JAVASCRIPT))
    return typed - plain


ROW = Row("First use of TypeScript, on 50 lines", "seconds", measure, against=None, target=0.01, others=())
