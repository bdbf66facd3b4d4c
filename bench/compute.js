// Eight kinds of data work. Each returns a number that shows whether it was done right.
const rows = [];
for (let i = 0; i < 20000; i++) {
  rows.push({ id: 'txn_' + i, amount: ((i * 7919) % 10007) / 10, currency: ['USD', 'EUR', 'GBP'][i % 3], disputed: i % 17 === 0,
    customer: { name: 'Customer ' + (i % 500), email: 'c' + i + '@example.com' }, tags: ['a', 'b' + (i % 7)] });
}
const text = JSON.stringify(rows);

globalThis.work = {
  parse: () => JSON.parse(text).length,
  stringify: () => JSON.stringify(rows).length,
  group() {
    let groups = 0;
    for (let k = 0; k < 10; k++) {
      const m = new Map();
      for (const r of rows.filter((r) => !r.disputed)) m.set(r.customer.name, (m.get(r.customer.name) || 0) + r.amount);
      groups += m.size;
    }
    return groups;
  },
  sort: () => Number(rows.slice().sort((a, b) => a.amount - b.amount || (a.id < b.id ? -1 : 1))[12345].id.slice(4)),
  regex: () => text.match(/[a-z0-9]+@[a-z]+\.com/g).length,
  string() {
    let s = '';
    for (const r of rows) s += `${r.id},${r.amount.toFixed(2)},${r.customer.name.toUpperCase()}\n`;
    return s.split('\n').map((l) => l.split(',')).length;
  },
  fib() {
    const f = (n) => (n < 2 ? n : f(n - 1) + f(n - 2));
    return f(29);
  },
  loop() {
    let s = 0;
    for (let i = 0; i < 3e6; i++) s = (s + i * i) % 1000003;
    return s;
  },
};
