// The explorer copies ready-made markers into a pixel buffer, since drawing a path for each of 100,000 points is too
// slow for dragging. Users' names enter the page through textContent only.
(() => {
  'use strict';
  const byId = id => document.getElementById(id);
  const data = JSON.parse(byId('explorer-data').textContent);
  const canvas = byId('plane'), context = canvas.getContext('2d'), tooltip = byId('tooltip');

  function bytes(base64) {
    const text = atob(base64), array = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) array[i] = text.charCodeAt(i);
    return array;
  }
  const floats = base64 => new Float32Array(bytes(base64).buffer);
  const points = floats(data.points), backdrop = floats(data.backdrop);

  // In three dimensions, points holds what the eye sees of the unturned coordinates.
  const depths = floats(data.depths), turnable = depths.length > 0, unturned = points.slice(), bodies = (data.bodies ?? []).map(floats);
  const front = [[1, 0, 0], [0, 1, 0]];
  let eye = front; // the directions that are shown as right and up
  const seen = (x, y, z) => eye.map(direction => direction[0] * x + direction[1] * y + direction[2] * z);
  const pivot = [0, 0, 0]; // the points' mean, about which they turn
  depths.forEach((depth, i) => [unturned[2 * i], unturned[2 * i + 1], depth].forEach((value, axis) => { pivot[axis] += value / depths.length; }));

  function unpacked(layer) {
    if (typeof layer.codes === 'string') {
      layer.codes = bytes(layer.codes);
      layer.values = floats(layer.values);
    }
    return layer;
  }

  const css = (colour, alpha = '') => '#' + colour.toString(16).padStart(6, '0') + alpha;
  const pixelOf = colour => (0xff000000 | (colour & 0xff) << 16 | colour & 0xff00 | colour >> 16) >>> 0;

  function element(tag, text = '') {
    const node = document.createElement(tag);
    node.textContent = text;
    return node;
  }

  let layer, alone = -1; // the colouring, and the one category that is shown, if any
  let shown = [];        // the points to draw, back to front
  let view, home;        // the centre, and pixels per unit
  let image, pixels, ratio, framePending = false;

  const screenX = x => canvas.width / 2 + (x - view.x) * view.scale;
  const screenY = y => canvas.height / 2 - (y - view.y) * view.scale;

  function drawMarker(kind, radius, colour) {
    const half = Math.ceil(1.6 * radius), sheet = element('canvas');
    sheet.width = sheet.height = 2 * half + 1;
    const pen = sheet.getContext('2d', {willReadFrequently: true});
    for (const [x, y] of data.markers[kind]) pen.lineTo(half + 0.5 + radius * x, half + 0.5 - radius * y);
    pen.fillStyle = css(colour);
    pen.fill();
    return sheet;
  }

  // stamp returns a marker as offsets into the pixel buffer.
  function stamp(kind, radius) {
    const sheet = drawMarker(kind, radius, 0), size = sheet.width, half = size >> 1, offsets = [];
    const alpha = sheet.getContext('2d').getImageData(0, 0, size, size).data;
    for (let i = 0; i < size * size; i++) {
      if (alpha[4 * i + 3] > 110) offsets.push((Math.floor(i / size) - half) * canvas.width + i % size - half);
    }
    return Int32Array.from(offsets);
  }

  function drawPoints() {
    const zoom = Math.sqrt(view.scale / home.scale), {width, height} = canvas;
    const radius = ratio * Math.min(4.5, Math.max(1.1, 21 / (shown.length + 1) ** 0.25) * Math.max(1, zoom));
    const stamps = data.markers.map((_, kind) => stamp(kind, radius)), edge = Math.ceil(1.6 * radius) + 1;
    const put = (xy, i, offsets, colour) => {
      const x = Math.round(screenX(xy[2 * i])), y = Math.round(screenY(xy[2 * i + 1]));
      if (x < edge || y < edge || x >= width - edge || y >= height - edge) return;
      for (let at = y * width + x, k = 0; k < offsets.length; k++) pixels[at + offsets[k]] = colour;
    };
    pixels.fill(0xffffffff);
    for (let i = 0; eye === front && i < backdrop.length / 2; i++) put(backdrop, i, stamps[0], pixelOf(0xe3e3e3));
    const colours = Uint32Array.from(layer.legend, c => pixelOf(c.colour)), shapes = layer.legend.map(c => stamps[c.marker]);
    for (const i of shown) put(points, i, shapes[layer.codes[i]], colours[layer.codes[i]]);
    context.putImageData(image, 0, 0);
  }

  function drawOutline(outline) {
    context.beginPath();
    for (const ring of outline.region) {
      ring.forEach(([x, y], i) => i ? context.lineTo(screenX(x), screenY(y)) : context.moveTo(screenX(x), screenY(y)));
      context.closePath();
    }
    context.fillStyle = css(outline.colour, outline.dashed ? '00' : '26');
    context.strokeStyle = css(outline.colour);
    context.lineWidth = 1.3 * ratio;
    context.lineJoin = 'round';
    context.setLineDash(outline.dashed ? [6 * ratio, 4 * ratio] : []);
    context.fill();
    context.stroke();
  }

  // drawBody fills the faces that are turned towards the eye, as one path so that no seams show.
  function drawBody(outline, index) {
    const corners = bodies[layer.bodies[index]];
    context.beginPath();
    for (let at = 0; at < corners.length; at += 9) {
      const [a, b, c] = [at, at + 3, at + 6].map(i => seen(corners[i], corners[i + 1], corners[i + 2]));
      if ((b[0] - a[0]) * (c[1] - a[1]) <= (b[1] - a[1]) * (c[0] - a[0])) continue;
      context.moveTo(screenX(a[0]), screenY(a[1]));
      context.lineTo(screenX(b[0]), screenY(b[1]));
      context.lineTo(screenX(c[0]), screenY(c[1]));
    }
    context.fillStyle = css(outline.colour, '38');
    context.fill();
  }

  // drawCompass shows where the three axes point.
  function drawCompass() {
    const length = 34 * ratio, x = 1.6 * length, y = canvas.height - 1.6 * length;
    context.font = `${12 * ratio}px sans-serif`;
    context.fillStyle = context.strokeStyle = '#59636e';
    context.textAlign = 'center';
    context.textBaseline = 'middle';
    context.lineWidth = ratio;
    context.setLineDash([]);
    ['z₁', 'z₂', 'z₃'].forEach((name, axis) => {
      const right = eye[0][axis] * length, up = eye[1][axis] * length, beyond = 10 * ratio / (Math.hypot(right, up) || 1);
      context.beginPath();
      context.moveTo(x, y);
      context.lineTo(x + right, y - up);
      context.stroke();
      if (right || up) context.fillText(name, x + right * (1 + beyond), y - up * (1 + beyond));
      else context.fillText(name, x - 8 * ratio, y + 8 * ratio);
    });
  }

  // lookFrom keeps the pivot where it is on the screen.
  function lookFrom(directions) {
    const before = seen(...pivot);
    eye = directions;
    const after = seen(...pivot), [right, up] = eye;
    for (let i = 0; i < depths.length; i++) {
      const x = unturned[2 * i], y = unturned[2 * i + 1], z = depths[i];
      points[2 * i] = right[0] * x + right[1] * y + right[2] * z;
      points[2 * i + 1] = up[0] * x + up[1] * y + up[2] * z;
    }
    view.x += after[0] - before[0];
    view.y += after[1] - before[1];
  }

  // turn rolls the points under the pointer, by angles about the screen's upright and level axes.
  function turn(sideways, downwards) {
    const mix = (a, b, angle) => a.map((value, axis) => value * Math.cos(angle) + b[axis] * Math.sin(angle));
    const cross = (a, b) => [0, 1, 2].map(i => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
    const right = mix(eye[0], cross(...eye), sideways);
    lookFrom([right, mix(eye[1], cross(right, eye[1]), -downwards)]);
  }

  function drawAxes() {
    const wanted = 90 * ratio / view.scale, power = 10 ** Math.floor(Math.log10(wanted));
    const step = power * [1, 2, 5, 10].find(m => m * power >= wanted);
    const ticks = (centre, extent) => {
      const reach = (extent / 2 - 36 * ratio) / view.scale, first = Math.ceil((centre - reach) / step);
      return Array.from({length: Math.floor((centre + reach) / step) - first + 1}, (_, i) => +((first + i) * step).toPrecision(8));
    };
    context.font = `${12 * ratio}px sans-serif`;
    context.fillStyle = '#59636e';
    context.textBaseline = 'middle';
    context.textAlign = 'center';
    for (const x of ticks(view.x, canvas.width)) context.fillText(x, screenX(x), canvas.height - 10 * ratio);
    context.fillText('z₁', canvas.width - 12 * ratio, canvas.height - 10 * ratio);
    context.textAlign = 'left';
    for (const y of ticks(view.y, canvas.height)) context.fillText(y, 5 * ratio, screenY(y));
    context.fillText('z₂', 5 * ratio, 12 * ratio);
  }

  const boundary = () => byId('boundary').checked && eye === front ? data.boundary : [];

  function draw() {
    framePending = false;
    drawPoints();
    if (byId('outlines').checked) layer.outlines?.forEach(turnable ? drawBody : drawOutline);
    boundary().forEach(drawOutline);
    if (turnable) drawCompass();
    else drawAxes();
  }

  function redraw() {
    if (!framePending) requestAnimationFrame(draw);
    framePending = true;
  }

  function resetView() {
    ratio = window.devicePixelRatio;
    canvas.width = Math.max(1, canvas.clientWidth * ratio);
    canvas.height = Math.max(1, canvas.clientHeight * ratio);
    image = context.createImageData(canvas.width, canvas.height);
    pixels = new Uint32Array(image.data.buffer);
    const low = [Infinity, Infinity], high = [-Infinity, -Infinity];
    for (const xy of [points, eye === front ? backdrop : [], boundary().flatMap(outline => outline.region.flat(2))]) {
      xy.forEach((value, i) => {
        low[i % 2] = Math.min(low[i % 2], value);
        high[i % 2] = Math.max(high[i % 2], value);
      });
    }
    const scale = 0.88 * Math.min(canvas.width / (high[0] - low[0] || 1), canvas.height / (high[1] - low[1] || 1));
    home = {x: (low[0] + high[0]) / 2, y: (low[1] + high[1]) / 2, scale};
    view = {...home};
    redraw();
  }

  function colourBar() {
    const bar = element('div');
    bar.className = 'bar';
    bar.style.background = `linear-gradient(to top, ${layer.legend.slice(0, -1).map(c => css(c.colour))})`;
    for (const tick of layer.ticks) bar.appendChild(element('span', tick.label)).style.bottom = 100 * tick.place + '%';
    return bar;
  }

  function showLegend(counts) {
    const entries = layer.ticks ? [colourBar()] : [];
    layer.legend.forEach((category, code) => {
      if (!category.name || !counts[code]) return;
      const button = element('button');
      button.append(drawMarker(category.marker, 10, category.colour), element('span', category.name), element('small', counts[code].toLocaleString('en')));
      button.setAttribute('aria-pressed', code === alone);
      button.onclick = () => {
        alone = code === alone ? -1 : code;
        select();
      };
      entries.push(button);
    });
    byId('legend').replaceChildren(...entries);
  }

  // select decides which points are shown.
  function select() {
    layer = unpacked(data.layers[byId('layer').value]);
    const wanted = byId('search').value.toLowerCase();
    const counts = new Uint32Array(256), back = [], front = [];
    layer.codes.forEach((code, i) => {
      if (wanted && !data.names[i].toLowerCase().includes(wanted)) return;
      counts[code]++;
      if (alone < 0 || code === alone) (layer.legend[code].colour === data.grey ? back : front).push(i);
    });
    shown = Int32Array.from(back.concat(front.reverse()));
    byId('shown').textContent = `${shown.length.toLocaleString('en')} shown.`;
    byId('outlines').disabled = !layer.outlines;
    showLegend(counts);
    redraw();
  }

  function describe(about, i) {
    const value = unpacked(about).values[i];
    return `${about.title}: ${Number.isNaN(value ?? NaN) ? about.legend[about.codes[i]].name : +value.toPrecision(6)}`;
  }

  function hover(event) {
    let nearest = -1, least = (10 * ratio) ** 2;
    const x = event.offsetX * ratio, y = event.offsetY * ratio;
    for (const i of shown) {
      const squared = (screenX(points[2 * i]) - x) ** 2 + (screenY(points[2 * i + 1]) - y) ** 2;
      if (squared <= least) [nearest, least] = [i, squared];
    }
    tooltip.hidden = nearest < 0;
    if (tooltip.hidden) return;
    const layers = data.layers.filter(about => about.detail || about === layer);
    tooltip.replaceChildren(element('div', data.names[nearest]), ...layers.map(about => element('div', describe(about, nearest))));
    const beside = (at, size, room) => Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14) + 'px';
    tooltip.style.left = beside(event.offsetX, tooltip.offsetWidth, canvas.clientWidth);
    tooltip.style.top = beside(event.offsetY, tooltip.offsetHeight, canvas.clientHeight);
  }

  let grip = null;
  canvas.onpointerdown = event => {
    grip = event;
    canvas.setPointerCapture(event.pointerId);
    hover(event);
  };
  canvas.onpointerup = canvas.onpointercancel = () => { grip = null; };
  canvas.onpointerleave = () => { tooltip.hidden = true; };
  canvas.onpointermove = event => {
    if (!grip) return hover(event);
    const right = event.clientX - grip.clientX, down = event.clientY - grip.clientY;
    if (turnable && !event.shiftKey) {
      turn(right / 150, down / 150);
    } else {
      view.x -= right * ratio / view.scale;
      view.y += down * ratio / view.scale;
    }
    grip = event;
    tooltip.hidden = true;
    redraw();
  };
  canvas.addEventListener('wheel', event => {
    if (!event.ctrlKey && !event.metaKey) return; // plain scrolling belongs to the page
    event.preventDefault();
    const factor = Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100);
    const scale = Math.max(home.scale / 4, Math.min(home.scale * 1e4, view.scale * factor)), shift = 1 / view.scale - 1 / scale;
    view = {
      x: view.x + (event.offsetX * ratio - canvas.width / 2) * shift,
      y: view.y - (event.offsetY * ratio - canvas.height / 2) * shift,
      scale,
    };
    redraw();
  }, {passive: false});
  byId('boundary').onchange = window.onresize = resetView;
  canvas.ondblclick = byId('viewpoint').onchange = () => {
    const chosen = byId('viewpoint').selectedIndex;
    lookFrom(chosen > 0 ? data.viewpoints[chosen].view : front);
    resetView();
  };
  byId('viewpoint').append(...(data.viewpoints ?? []).map(viewpoint => new Option(viewpoint.name)));
  byId('outlines').onchange = redraw;
  byId('search').oninput = select;
  byId('layer').onchange = () => {
    alone = -1;
    select();
  };

  const groups = new Map();
  data.layers.forEach((entry, i) => {
    if (!groups.has(entry.group)) groups.set(entry.group, Object.assign(element('optgroup'), {label: entry.group}));
    groups.get(entry.group).append(new Option(entry.title, i));
  });
  byId('layer').append(...groups.values());
  select();
  resetView();
})();
