from row import Row, hutch_command
from timing import seconds_a_process

# Each prints 2.
USES = (
    "Buffer.from('é').length",
    "new TextDecoder('latin1').decode(Uint8Array.of(1, 200)).length",
    "new URL('http://a/?b=1&c=2').searchParams.size",
    "require('node:crypto').createHash('sha256').update('a').digest().length / 16",
    "require('node:zlib').createGzip() && 2",
    "(await new Response(new Blob(['ab']).stream()).text()).length",
    "require('node:fs').existsSync('/') + 1",
    "require('node:assert').ok(1) ?? 2",
    "(await require('csv-parse').parse('a\\nb').toArray()).length",
    "(await require('node:util').promisify(require('node:child_process').exec)('echo a')).stdout.length",
)


def seconds_for(script: str) -> float:
    return seconds_a_process([hutch_command(), "run", "-e", script], "2")


def measure(subject: str) -> float:
    return max(map(seconds_for, USES)) - seconds_for("1+1")


ROW = Row("First use of a module, the slowest of ten", "seconds", measure, against=None, target=0.01, others=())
