// The table of all instances, with plots that follow its filter. browser.go describes the data.
(async () => {
  'use strict';
  const byId = name => document.getElementById('browser-' + name);
  const data = JSON.parse(byId('data').textContent);
  const [OK, CUTOFF, CRASH] = ['ok', 'cutoff', 'crash'].map(word => data.statuses.indexOf(word));
  const PAGE_ROWS = 20, CURVE_POINTS = 300, SCATTER_GRID = 110;

  function inflate(base64) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')));
  }
  const unpack = async (Type, base64) => new Type(await inflate(base64).arrayBuffer());

  const names = await inflate(data.names).json(), count = names.length;
  const bySolver = array => data.solvers.map((_, s) => array.subarray(s * count, (s + 1) * count));
  const family = await unpack(Int32Array, data.family);
  const status = bySolver(await unpack(Uint8Array, data.status));
  const value = bySolver(await unpack(data.isTime ? Float32Array : Float64Array, data.value));
  const plotted = data.isTime ? value.map(times => times.map(t => Math.max(t, data.resolution))) : bySolver(await unpack(Float32Array, data.gap));
  const lowerNames = names.map(name => name.toLowerCase());

  const best = new Float32Array(count).fill(Infinity), solvedBy = new Uint8Array(count), failed = new Uint8Array(count);
  status.forEach((statuses, s) => {
    for (let i = 0; i < count; i++) {
      if (statuses[i] <= CUTOFF && plotted[s][i] < best[i]) best[i] = plotted[s][i];
      if (statuses[i] === OK) solvedBy[i]++;
      if (statuses[i] >= CRASH) failed[i] = 1;
    }
  });

  let sorted = Int32Array.from(names, (_, i) => i); // all instances
  let rows = sorted; // those that pass the filter
  let page = 0, opened = -1, sortedBy = {column: -1, direction: 1};

  // Text

  const whole = n => n.toLocaleString('en');
  const rounded = x => x >= 1000 ? whole(Math.round(x)) : String(Number(x.toPrecision(3)));
  const inFull = x => Number.isNaN(x) ? '' : String(Number(x.toPrecision(12)));
  const css = colour => '#' + colour.toString(16).padStart(6, '0');

  function element(tag, text = '', className = '') {
    return Object.assign(document.createElement(tag), {textContent: text, className});
  }

  function resultText(s, i) {
    if (status[s][i] !== OK) return data.statuses[status[s][i]];
    return data.isTime ? rounded(value[s][i]) : inFull(value[s][i]);
  }

  const statusClass = code => code >= CRASH ? 'failed' : code === OK ? '' : 'stopped';

  // Plots

  function axis(title, logarithmic) {
    const scale = {type: logarithmic ? 'logarithmic' : 'linear', title: {display: true, text: title}, ticks: {maxRotation: 0, callback: x => rounded(x)}};
    // A logarithmic axis has nine ticks in each power of ten, which crowds a long one.
    if (logarithmic) scale.afterBuildTicks = built => {
      const span = built.max / built.min;
      const leading = span > 1e5 ? /^1e.\d*[02468]$/ : span > 200 ? /^1e/ : span > 6 ? /^[125]e/ : /./;
      built.ticks = built.ticks.filter(tick => leading.test(Number(tick.value.toPrecision(6)).toExponential()));
    };
    return scale;
  }

  function newChart(id, x, y, options) {
    const legend = {position: 'bottom', labels: {boxWidth: 22, boxHeight: 0, padding: 6, font: {size: 11}, filter: item => item.text}};
    return new Chart(byId(id), {
      type: 'scatter',
      options: {animation: false, parsing: false, maintainAspectRatio: false, scales: {x, y}, plugins: {legend}, ...options},
    });
  }

  const curveOptions = {interaction: {mode: 'nearest', intersect: false}};
  const solvedChart = data.isTime && newChart('solved', axis(data.timeLabel, true), {...axis('instances solved'), min: 0}, curveOptions);
  const profileChart = newChart('profile', axis(data.isTime ? "time over the instance's best" : "gap to the instance's best (%)", data.isTime),
    {...axis('instances within that (%)'), min: 0, max: 100}, curveOptions);
  const scatterChart = newChart('scatter', axis('', data.isTime), axis('', data.isTime), {
    onClick: (_, [hit]) => {
      const point = hit && scatterChart.data.datasets[hit.datasetIndex].data[hit.index];
      if (point?.instance >= 0) reveal(point.instance);
    },
  });
  byId('solved').parentNode.hidden = !data.isTime;
  byId('scatter').parentNode.hidden = byId('x').parentNode.hidden = byId('y').parentNode.hidden = data.solvers.length < 2;
  Object.assign(scatterChart.options.plugins.legend.labels, {boxWidth: 8, boxHeight: 8});
  scatterChart.options.interaction = {mode: 'nearest', intersect: true};
  scatterChart.options.plugins.tooltip.filter = (item, place) => place < 3 && item.raw.instance >= 0;
  scatterChart.options.plugins.tooltip.callbacks.label = ({raw: {instance}}) =>
    [names[instance].slice(-50), ...chosenPair().map(s => `${data.solvers[s].name}: ${resultText(s, instance)}`)];

  // distribution returns the sorted values of the solved rows, up to where a raced run might have finished.
  function distribution(s, valueOf) {
    const values = new Float32Array(rows.length);
    let solved = 0, knownUpTo = Infinity;
    for (const i of rows) {
      if (status[s][i] === OK) values[solved++] = valueOf(s, i);
      else if (status[s][i] === CUTOFF) knownUpTo = Math.min(knownUpTo, valueOf(s, i));
    }
    return {values: values.subarray(0, solved).sort().filter(x => x <= knownUpTo), knownUpTo};
  }

  function drawCurves(chart, valueOf, weight) {
    const solvers = data.solvers.slice(0, data.mostLines), distributions = solvers.map((_, s) => distribution(s, valueOf));
    const end = Math.max(...distributions.map(({values}) => values.at(-1) ?? 0));
    chart.data.datasets = distributions.map(({values, knownUpTo}, s) => {
      const points = [], stride = Math.ceil(values.length / CURVE_POINTS);
      for (let k = 0; k < values.length; k++) {
        const visible = k % stride === 0 || k === values.length - 1 || values[k] > 1.03 * points.at(-1).x;
        if (visible) points.push({x: values[k], y: weight * (k + 1)});
      }
      if (points.length) points.push({x: Math.min(end, knownUpTo), y: points.at(-1).y});
      const {name, colour, dashes} = solvers[s];
      return {
        label: name.slice(0, 60), data: points, showLine: true, stepped: true, pointRadius: 0, borderWidth: 1.6,
        borderColor: css(colour), backgroundColor: css(colour), borderDash: (dashes ?? []).map(length => 2 * length),
      };
    });
    chart.update();
  }

  const chosenPair = () => [byId('x').selectedIndex, byId('y').selectedIndex];

  // drawScatter puts what is not solved on a border beyond all values, and leaves out points that others hide.
  function drawScatter() {
    const pair = chosenPair(), scaled = data.isTime ? Math.log : x => x, unscaled = data.isTime ? Math.exp : x => x;
    let low = Infinity, high = -Infinity, anyUnsolved = false;
    for (const s of pair) {
      for (const i of rows) {
        if (status[s][i] !== OK) anyUnsolved = true;
        else [low, high] = [Math.min(low, plotted[s][i]), Math.max(high, plotted[s][i])];
      }
    }
    if (low > high) low = high = 1;
    const span = scaled(high) - scaled(low) || 1, along = share => unscaled(scaled(low) + share * span), border = along(1.14);
    const clouds = (data.colours ?? [0x0072b2]).map((colour, f) => ({label: data.colours?.length > 1 ? data.families[f] : '', backgroundColor: css(colour), data: []}));
    const raced = {label: 'stopped by racing', backgroundColor: '#c4c4c4', data: []};
    const place = (s, i) => status[s][i] === OK ? plotted[s][i] : border, square = x => Math.round(SCATTER_GRID * (scaled(x) - scaled(low)) / span);
    const covered = new Set(), crowded = rows.length > 2000;
    // The stride visits every row once, in an order that favours no family.
    for (let k = 0; k < rows.length; k++) {
      const i = rows[k * 1000003 % rows.length], x = place(pair[0], i), y = place(pair[1], i), key = 1000 * square(x) + square(y);
      if (crowded && covered.has(key)) continue;
      covered.add(key);
      (pair.some(s => status[s][i] === CUTOFF) ? raced : clouds[data.colours ? family[i] : 0]).data.push({x, y, instance: i});
    }
    const diagonal = {data: [{x: low, y: low}, {x: along(1), y: along(1)}], showLine: true, borderColor: '#888', borderWidth: 1, pointRadius: 0, pointHitRadius: 0};
    const points = [...clouds, raced].filter(cloud => cloud.data.length).map(cloud => ({...cloud, borderWidth: 0, pointRadius: crowded ? 1.6 : 3, pointHitRadius: 3}));
    scatterChart.data.datasets = [...points, diagonal];
    ['x', 'y'].forEach((id, side) => {
      const scale = axis(`${data.solvers[pair[side]].name.slice(0, 40)}, ${data.isTime ? data.timeLabel : 'gap (%)'}`, data.isTime), thin = scale.afterBuildTicks;
      scale.afterBuildTicks = built => {
        thin?.(built);
        if (anyUnsolved) built.ticks = [...built.ticks.filter(tick => tick.value < along(0.98)), {value: border}];
      };
      Object.assign(scale.ticks, {autoSkip: false, callback: x => anyUnsolved && x === border ? 'unsolved' : rounded(x)});
      scatterChart.options.scales[id] = {...scale, min: data.isTime ? along(-0.04) : 0, max: along(anyUnsolved ? 1.18 : 1.04)};
    });
    scatterChart.update();
  }

  function drawPlots() {
    if (data.isTime) drawCurves(solvedChart, (s, i) => plotted[s][i], 1);
    drawCurves(profileChart, (s, i) => data.isTime ? plotted[s][i] / best[i] : plotted[s][i], 100 / rows.length);
    if (data.solvers.length > 1) drawScatter();
  }

  // Runs

  let unpackedRuns;
  async function unpackRuns() {
    const packed = data.runs, runs = {};
    for (const name of ['reasons', 'origins', 'logs']) runs[name] = await inflate(packed[name]).json();
    const types = {
      first: Int32Array, solver: Uint8Array, number: Int32Array, status: Uint8Array, seconds: Float32Array,
      objective: Float64Array, memory: Float32Array, host: Int32Array, reason: Int32Array, origin: Int32Array,
    };
    for (const [name, Type] of Object.entries(types)) runs[name] = await unpack(Type, packed[name]);
    runs.metrics = await Promise.all((packed.metrics ?? []).map(metric => unpack(Float64Array, metric)));
    return runs;
  }

  function logText(runs, r) {
    const quoted = word => /^[\w./=+,:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
    const words = [...runs.origins[runs.origin[r]], data.solvers[runs.solver[r]].column].map(quoted);
    const text = runs.logs[r] ?? 'This page does not hold the log. The command prints it, if the sweep kept it.';
    return `$ solverfarm log ${words.join(' ')} --run ${runs.number[r]}\n${text}`;
  }

  async function fillRuns(cell, instance) {
    const runs = await (unpackedRuns ??= unpackRuns()), known = (x, text) => Number.isNaN(x) ? '' : text;
    const own = Array.from({length: runs.first[instance + 1] - runs.first[instance]}, (_, k) => runs.first[instance] + k);
    own.sort((a, b) => runs.solver[a] - runs.solver[b]);
    const columns = [
      ['solver', r => data.solvers[runs.solver[r]].name],
      ['status', r => data.statuses[runs.status[r]], r => statusClass(runs.status[r])],
      ['run', r => runs.number[r] || ''],
      [data.timeLabel, r => known(runs.seconds[r], (runs.status[r] === OK ? '' : 'ended at ') + rounded(runs.seconds[r]))],
      ['objective', r => inFull(runs.objective[r])],
      ['memory (MiB)', r => known(runs.memory[r], rounded(runs.memory[r] / 2 ** 20))],
      ['host', r => data.runs.hosts?.[runs.host[r]] ?? ''],
      ...runs.metrics.map((values, m) => [data.runs.metricNames[m], r => inFull(values[r])]),
      ['reason', r => runs.reasons[runs.reason[r]], () => 'reason'],
    ].filter(([, text]) => own.some(r => text(r) !== ''));
    const table = element('table');
    table.createTHead().insertRow().append(...columns.map(([title]) => element('th', title, title === 'reason' ? 'reason' : '')));
    const body = table.createTBody();
    const log = Object.assign(element('pre'), {hidden: true});
    for (const r of own) {
      const row = body.insertRow();
      row.append(...columns.map(([, text, className]) => element('td', text(r), className?.(r))));
      if (runs.origin[r] < 0) continue;
      const onclick = () => Object.assign(log, {hidden: false, textContent: logText(runs, r)});
      row.insertCell().append(Object.assign(element('button', 'log'), {onclick}));
    }
    cell.append(table, log);
  }

  // The table

  const hasFamilies = data.families.length > 1;

  function instanceRow(i) {
    const row = element('tr', '', 'instance');
    row.append(element('td', names[i]), element('td', hasFamilies ? data.families[family[i]] : ''));
    data.solvers.forEach((_, s) => {
      const isBest = status[s][i] === OK && plotted[s][i] === best[i] && data.solvers.length > 1;
      row.append(element('td', resultText(s, i), isBest ? 'strong' : statusClass(status[s][i])));
    });
    row.tabIndex = 0;
    row.setAttribute('aria-expanded', i === opened);
    row.onclick = () => {
      opened = i === opened ? -1 : i;
      drawTable();
    };
    row.onkeydown = event => event.key === 'Enter' && row.click();
    return row;
  }

  function drawTable() {
    const first = page * PAGE_ROWS, shown = rows.subarray(first, first + PAGE_ROWS), body = byId('table').tBodies[0];
    body.replaceChildren();
    for (const i of shown) {
      body.append(instanceRow(i));
      if (i !== opened) continue;
      const cell = Object.assign(body.insertRow(), {className: 'runs'}).insertCell();
      cell.colSpan = data.solvers.length + 2;
      fillRuns(cell, i);
    }
    byId('previous').disabled = page === 0;
    byId('next').disabled = first + PAGE_ROWS >= rows.length;
    const range = rows.length ? `${whole(first + 1)} to ${whole(first + shown.length)} of ${whole(rows.length)}` : 'No';
    byId('count').textContent = `${range} instances` + (rows.length < count ? `, filtered from ${whole(count)}` : '');
  }

  function reveal(instance) {
    opened = instance;
    page = Math.floor(rows.indexOf(instance) / PAGE_ROWS);
    drawTable();
    byId('table').querySelector('[aria-expanded=true]').scrollIntoView({block: 'center'});
  }

  function filter() {
    const wanted = byId('search').value.toLowerCase(), wantedFamily = byId('family').selectedIndex - 1, all = data.solvers.length;
    const ofKind = {
      all: () => true, everyone: i => solvedBy[i] === all, some: i => solvedBy[i] > 0 && solvedBy[i] < all, nobody: i => !solvedBy[i], failed: i => failed[i],
    }[byId('kind').value];
    rows = sorted.filter(i => ofKind(i) && (wantedFamily < 0 || family[i] === wantedFamily) && lowerNames[i].includes(wanted));
    page = 0;
    drawTable();
  }

  // sortBy puts a solver's unsolved instances after its worst result.
  function sortBy(column) {
    sortedBy = {column, direction: column === sortedBy.column ? -sortedBy.direction : 1};
    const s = column - 2, order = (a, b) => a < b ? -1 : a > b ? 1 : 0, sign = data.maximize ? -1 : 1;
    const compare = column === 0 ? (a, b) => order(lowerNames[a], lowerNames[b])
      : column === 1 ? (a, b) => order(data.families[family[a]], data.families[family[b]])
        : (a, b) => status[s][a] - status[s][b] || sign * (value[s][a] - value[s][b]) || 0;
    sorted.sort((a, b) => sortedBy.direction * compare(a, b));
    byId('table').querySelectorAll(':scope > thead th').forEach((heading, c) => {
      heading.setAttribute('aria-sort', c !== column ? 'none' : sortedBy.direction > 0 ? 'ascending' : 'descending');
    });
    filter();
  }

  const headings = ['instance', hasFamilies ? 'family' : '', ...data.solvers.map(solver => solver.name + (data.isTime ? ' (s)' : ''))];
  byId('table').tHead.insertRow().append(...headings.map((title, column) => {
    const heading = element('th');
    if (title) heading.append(Object.assign(element('button', title), {onclick: () => sortBy(column)}));
    return heading;
  }));
  byId('family').parentNode.hidden = !hasFamilies;
  for (const name of data.families) byId('family').add(new Option(name));
  for (const id of ['x', 'y']) byId(id).append(...data.solvers.map(solver => new Option(solver.name)));
  byId('y').selectedIndex = Math.min(1, data.solvers.length - 1);

  let framePending = false; // so that quick typing draws the plots once
  byId('search').oninput = byId('family').onchange = byId('kind').onchange = () => {
    filter();
    if (framePending) return;
    framePending = true;
    requestAnimationFrame(() => {
      framePending = false;
      drawPlots();
    });
  };
  byId('x').onchange = byId('y').onchange = drawScatter;
  for (const [id, step] of [['previous', -1], ['next', 1]]) {
    byId(id).onclick = () => {
      page += step;
      drawTable();
    };
  }
  filter();
  drawPlots();
})();
