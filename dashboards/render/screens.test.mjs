// What the dashboards say on a screen. The pools are those of ../check/screens_test.go.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { answersFor, saveAnswers } from './answers.mjs';
import { open } from './browser.mjs';

const browser = await open();
after(() => browser.close());
after(saveAnswers);

const minute = 60_000;
const red = '#F2495C';
const last = (span) => ({ from: `now-${span}`, to: 'now' });
const cells = (panel, ...columns) => panel.rows.map((row) => columns.map((column) => row[column]).join(' | '));

// Prometheus has only what it scraped just after the pool's end, and carries that on for five minutes.
const boards = {
  quota: { later: 0.5, range: last('24h') },
  metrics: { later: 4, range: last('15m') },
};

// scene draws a board, wants no error and no clipped text, leaves a picture, and then runs check.
function scene(board, name, { pool = 'team', width = 1440, variables, ...rest }, check) {
  const { later, range } = { ...boards[board], ...rest };
  test(`${board}: ${name}`, async () => {
    const file = `${board}-${name.replaceAll(' ', '-')}`;
    const source = answersFor(`${board}-${pool}`);
    const end = Date.parse(source.end);
    const panels = await browser.show({ board, range, variables, width, source, now: end + later * minute });
    const all = Object.entries(panels);
    await browser.picture(`pictures/${file}.png`, { bottom: Math.max(...all.map(([, p]) => p.bottom)) });
    assert.deepEqual(all.filter(([, p]) => p.error).map(([title, p]) => `${title}: ${p.error}`), []);
    assert.deepEqual(all.flatMap(([title, p]) => p.clipped.map((text) => `${title} clips "${text}"`)), []);

    const date = new Intl.DateTimeFormat('en-US', { timeZone: 'UTC', month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
    await check(panels, (minutes) => date.format(end + minutes * minute));
  });
}

const reasons = {
  quota: { fiveHours: '5h limit reached', week: '7d limit reached', full: '5h window full' },
  metrics: { fiveHours: 'blocked', week: 'blocked', full: 'full' },
};

for (const board of Object.keys(boards)) {
  const why = reasons[board];

  function saysWhoIsOut(panels, at) {
    assert.deepEqual(cells(panels['Who is out'], 'Account', 'Why', 'Back at').slice(0, 3), [
      `12345e67 | benched | ${at(20)}`,
      `Team A | ${why.fiveHours} | ${at(84)}`,
      `research | ${why.week} | ${at(6660)}`,
    ]);
    assert.deepEqual(cells(panels['Who is out'], 'Account', 'Why', 'Back at').slice(3).sort(), ['07564931 | needs login | -', 'spare | paused | -']);
    assert.equal(panels['Who is out'].rows[2]['Back in'], '4 days, 14 hours');
    assert.equal(panels.Available.text, '7 of 12');
    assert.match(panels['Next back'].text, /^12345e67 1\d minutes/);
    assert.equal(panels.Pool.text, 'OK');
  }

  scene(board, 'desktop', {}, async (panels, at) => {
    saysWhoIsOut(panels, at);
    for (const title of ['Who is out', 'Pool', 'Available', 'Next back', 'Pool runs dry in']) {
      assert.ok(panels[title].bottom < 600, `${title} is not on the first screen`);
    }
    for (const [title, panel] of Object.entries(panels)) {
      assert.deepEqual(panel.columnsInSight, panel.columns, `${title} scrolls sideways`);
    }
    assert.equal(panels.Accounts.rowsInSight, 12);
    assert.ok(cells(panels.Accounts, 'Account', 'State').includes('overflow | on credits'));
    const bands = Object.fromEntries(panels.State.bands.map(({ name, states }) => [name.replace(/\/.*/, ''), states.at(-1)]));
    assert.deepEqual([bands['07564931'], bands['12345e67'], bands.spare, bands['Team A'], bands.design], ['needs login', 'benched', 'paused', 'blocked', 'ok']);

    const colors = Object.fromEntries(panels['7d window used'].series.map((s) => [s.name, s.color]));
    assert.equal(Object.keys(colors).length, 12);
    for (const { name, color } of [...panels['5h window used'].series, ...panels.Refusals.series]) {
      assert.equal(color, colors[name], `the colour of ${name}`);
    }
    await desktop[board](panels, at);
  });

  scene(board, 'phone', { width: 390 }, (panels, at) => {
    saysWhoIsOut(panels, at);
    assert.deepEqual(panels['Who is out'].columnsInSight, ['Account', 'Why', 'Back at']);
    assert.ok(panels['Who is out'].bottom < 700, 'it is not on the first screen');
  });

  scene(board, 'today', { range: { from: 'now/d', to: 'now/d' } }, saysWhoIsOut);

  for (const span of ['7d', '31d']) {
    scene(board, `last ${span}`, { range: last(span) }, (panels, at) => {
      saysWhoIsOut(panels, at);
      if (board === 'quota') {
        assert.equal(panels['Quota at each refusal'].rows.length, 5);
        assert.deepEqual(panels.Refusals.series.map((s) => s.name.trim()).sort(), ['Team A', 'Team B', 'research', 'support']);
      }
    });
  }

  scene(board, 'dead', { later: 180 }, (panels) => {
    for (const title of ['Pool', 'Available', 'Next back', 'Pool runs dry in', 'Unknown formats']) {
      assert.deepEqual([panels[title].text, panels[title].color], ['No heartbeat', red], title);
    }
    assert.deepEqual(cells(panels['Who is out'], 'Account', 'Why'), ['Unknown | No heartbeat']);
    if (board === 'quota') {
      assert.deepEqual([panels['Heartbeat age'].text, panels['Heartbeat age'].color], ['3 hours', red]);
    }
  });

  scene(board, '3 accounts', { pool: 'trio' }, (panels, at) => {
    assert.deepEqual([panels.Pool.text, panels.Pool.color], ['Empty', red]);
    assert.deepEqual([panels.Available.text, panels.Available.color], ['0 of 3', red]);
    assert.deepEqual([panels['Pool runs dry in'].text, panels['Pool runs dry in'].color], ['It is dry', red]);
    assert.deepEqual(cells(panels['Who is out'], 'Account', 'Back at'), [`home | ${at(90)}`, `work | ${at(120)}`, `The account that came with the old job | ${at(150)}`]);
    assert.equal(panels['Pool state'].bands[0].states.at(-1), 'Empty');
    if (board === 'quota') {
      assert.deepEqual(panels.Outages.rows, [{ Began: at(-651), Lasted: '2 hours, 20 minutes', 'Failed requests': '142' }]); // the last refusal, then one a minute
    }
  });

  scene(board, '200 accounts', { pool: 'crowd' }, (panels) => {
    assert.equal(panels.Available.text, '150 of 200');
    assert.equal(panels['Who is out'].rows.length, 50);
    assert.equal(panels.Accounts.rows.length, 200);
  });

  scene(board, 'archive only', { pool: 'archive', range: last('1h') }, (panels, at) => {
    assert.deepEqual(cells(panels['Who is out'], 'Account', 'Why', 'Back at'), [
      `full | ${why.full} | ${at(45)}`,
      `team | ${why.fiveHours} | ${at(60)}`,
      `Ann's (main) | ${why.week} | ${at(3000)}`,
      'revoked | needs login | -',
    ]);
    assert.deepEqual(cells(panels.Accounts, 'Account', 'Seat').filter((row) => row.startsWith('late')), ['late | seat0006']);
    assert.equal(panels.State.bands.filter((band) => band.name === 'late').length, 1);
  });
}

const desktop = {
  async quota(panels, at) {
    assert.deepEqual(panels.Accounts.rows[0], {
      Account: '07564931',
      State: 'needs login',
      '5h used': '20%',
      '5h resets': at(150),
      '7d used': '33%',
      '7d resets': at(3000),
      Observed: '25 minutes ago',
      Plan: 'plus',
      Seat: 'ae7a769a',
      'Account id': '07564931-0000-4000-8000-000000000001',
    });
    const size = panels['Window sizes'].rows.find((row) => row.Account === 'Team A');
    assert.match(`${size['5h holds']} ${size['7d holds']}`, /^\$14 \$1[78]\d$/); // they hold $14 and $180
    assert.deepEqual(panels['Cost by API key'].series.map((s) => s.name).sort(), ['5e1f0c2a', 'ci-bot', 'laptop', 'review']);
    assert.equal(cells(panels['What filled each window'], 'Account', 'Window', 'Top key')[0], 'Team A | 5h | ci-bot');
    assert.ok(panels.Events.lines.length > 0 && !panels.Events.lines.some((line) => line.includes('reading')));
    await browser.picture('pictures/readme.png', panels.Accounts);
  },
  metrics(panels) {
    assert.equal(panels['Usage by API key'].rows[0]['API key'], 'ci-bot');
    assert.ok(cells(panels.Windows, 'Account', 'Window', 'Used', 'Holds').includes('Team A | 5h | 100% | $14'));
  },
};

scene('quota', 'one account', { range: last('3h'), variables: { account: 'RES' } }, (panels) => {
  assert.deepEqual(cells(panels.Accounts, 'Account'), ['research']);
  // It was blocked throughout. The last half minute has no heartbeat yet.
  assert.deepEqual(panels['Time blocked'].rows, [{ Account: 'research', 'Blocked for': '2 hours, 59 minutes' }]);
});

scene('quota', 'start of a name', { variables: { account: 'team' } }, (panels) => {
  assert.deepEqual(cells(panels.Accounts, 'Account'), ['Team A', 'Team B']); // and not "steam"
  assert.equal(panels.Available.text, '7 of 12');
});
