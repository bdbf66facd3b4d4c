"""Model-written programs that must print the same on amla-sandbox and on hutch.amla. amla_observer.py has their tools."""

SCRIPTS = r"""
1 + 1
return 'text'
return ''
return {b: [1, null], a: undefined}
return null
return () => 1
return await Promise.all([1, 2].map(async (n) => n * 2)) // a comment at the end
console.log({a: 1, b: [1, 'x']}, [undefined, NaN, 1n], null, undefined, 's', 1.5, () => 1, new Date(0), Symbol('x'), -0, 10n)
console.log('%d', 1); console.log(); console.info('a\nb'); console.debug('é😀'); console.warn('w', {a: 1}); console.error([2])
const loop = {}; loop.again = loop; console.log(loop, {toJSON: () => 1})
console.log('before'); throw new TypeError('wrong')
throw 'text'
class Mine extends Error { name = 'Mine' }; throw new Mine('own')
undeclared = 1; globalThis.left = 2; return [undeclared, this === globalThis]
return [typeof undeclared, typeof left]
const fs = 1, shell = 2, echo = 3, path = 4; return fs + shell + echo + path
return [listTools(), getToolInfo('math_add'), getToolInfo('search'), getToolInfo('other'), __tools__._9_lives]
return [await echo(), await echo(0), await echo([1]), await math_add({}), await search({}), await a_b({}), await _9_lives()]
return await echo({z: undefined, when: new Date(0), n: NaN, big: 1e21, f: 0.1, deep: {b: 1, a: [{d: 1, c: 2}]}, s: '\0"é'})
return Promise.all(['tuple', 'keys', 'text', 'none', 'floats'].map((give) => echo({give})))
await echo({give: 'set'})
try { await fail({a: 1}) } catch (error) { return [error.name, error.message, error instanceof Error] }
await fail({a: 'x'.repeat(300)})
return [await fs.writeFile('/tmp/a', {a: 1}), await fs.readFile('/tmp/a'), await fs.stat('/tmp/a'), await fs.stat('/tmp')]
return [await fs.mkdir('/tmp/d/e', {recursive: true}), await fs.readdir('/tmp'), await fs.unlink('/tmp/d/e'), await fs.exists('/tmp/d/e')]
await fs.writeFile('rows.json', '[{"n":2},{"n":1}]'); return fs.readFile('/workspace/rows.json', 'utf8')
await fs.readFile('/tmp/none')
await fs.mkdir('/tmp/d')
return fs.writeFile('/outside', '').catch((error) => error.message.slice(0, 25))
return [await shell('echo a'), await shell.exec('false'), await shell.run('cat rows.json | jq length')]
await shell.run('false')
return shell('nothing').catch((error) => error.message)
await fetch('https://example.invalid/')
const a = setTimeout((x) => console.log(x), 1, 'fired'), b = setTimeout(() => console.log('no'), 1); clearTimeout(b); return [a, b]
let n = 0; const id = setInterval(() => { console.log(++n); if (n === 3) clearInterval(id) }, 1)
return [Param('a').le(1), Param('a').notIn([1]), Param('a').startsWith('b'), Param('a').endsWith('b'), await __amla__.sleep(1)]
throw {name: 'Own', message: 'plain'}
throw {message: 'plain'}
await fs.readFile('/workspace')
await fs.readdir('/tmp/a')
return fs.writeFile('/tools/x', '').catch((error) => error.message.slice(0, 25))
return Promise.all(['/ENVIRONMENT.md', 'README.md', '/tools/mcp/math.add.md', '/tools/notion/search.md'].map((name) => fs.exists(name)))
return echo.constructor.name
""".strip().splitlines()

COMMANDS = r"""
echo hello | tr a-z A-Z
sort
cat rows.json | jq '.[0].n'
echo one > /tmp/t; echo two >> /tmp/t; grep w /tmp/t
cd /tmp
pwd
node -e 'echo({a: 1}).then((result) => console.log(result))'
node -p '1 + 1'
tool --list
tool -l math
tool --list mcp
tool --help find
tool -h echo
tool -h other
tool other
tool math_add
tool --other
tool math.add
tool math:add --a 1 --s 02134 --n 1 --b YES --l 'a, b' --o '{"b":1,"a":2}' --u 1.50 --flag
tool math.add --a 1.5 --s true --n x --b x --l '[1]' --o x --u TRUE --v 1e3 --w null --x -5 --z +3 --k=v
tool math.add --json '{"a":1,"z":[1]}' --a 2 --s '' --v .5 --w 1_0
tool math.add --json
tool math.add --json 1
tool math.add word
tool notion.search --help
tool a/b
tool fail --a 1
tool echo --give keys
tool echo --give text
tool echo --give floats
tool echo --give none
""".strip().splitlines()
