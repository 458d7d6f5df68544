"use strict";
// Names and messages reach the page only as textContent.

const byId = (id) => document.getElementById(id);
const { version, results } = JSON.parse(byId("index").textContent);
const bodies = document.querySelectorAll("script.entry");
const canvases = [...document.querySelectorAll("canvas")];

const CT_WINDOWS = [["Soft tissue", 400, 40], ["Lung", 1500, -600], ["Bone", 1800, 400]];
const VOLUME_COLOURS = [[30, 90, 230], [255, 255, 255], [230, 50, 30]];
const ERROR_COLOURS = [[51, 38, 140], [38, 102, 178], [25, 158, 153], [115, 204, 89], [255, 235, 38]];

const view = { index: 0, plane: 0, slices: [], side: "warped", overlay: null, window: 0, enlarged: false };
let entry, decoded, flicker, drawing = 0, unsaved = false;

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// Marks outlast a reload, and a new page of the same results, where the browser allows storage.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function setMark(mark) {
  const result = results[view.index];
  result.mark = mark;
  withStorage((storage) => storage.setItem(`cudafilters-${version}-${result.id}`, mark));
  unsaved = true;
  showMarks();
  select(view.index + (mark ? 1 : 0));
}

function showMarks() {
  for (const { row, mark } of results) {
    Object.assign(row.lastChild, { className: mark, textContent: mark });
  }
  const count = (mark) => results.filter((result) => result.mark === mark).length;
  byId("tally").textContent = `${count("accepted")} accepted, ${count("rejected")} rejected, ${count("")} left`;
}

function saveMarks() {
  // A spreadsheet that is set to another separator starts cells in the middle of ours.
  const cell = (text) => `"${text.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@])/g, "$1'").replaceAll('"', '""')}"`;
  const columns = ["name", "mark", "kind", "status", "message"];
  const rows = results.map((result) => [...columns.map((column) => cell(result[column])), version]);
  const text = [[...columns, "version"], ...rows].map((row) => row.join(",") + "\r\n").join("");
  // Excel takes a file without the byte-order mark for the local code page.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "marks.csv" }).click();
  unsaved = false;
}

function bytesOf(url) {
  if (!decoded.has(url)) {
    const image = Object.assign(new Image(), { src: url });
    decoded.set(url, image.decode().then(() => {
      const { width, height } = image;
      const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, width, height);
    }));
  }
  return decoded.get(url);
}

// Both take a place from 0 to 1 across and down.
function nearest({ data, width, height }, u, v) {
  return data[4 * (Math.min(Math.floor(v * height), height - 1) * width + Math.min(Math.floor(u * width), width - 1))];
}

function linear({ data, width, height }, u, v) {
  const x = Math.min(Math.max(u * width - 0.5, 0), width - 1), y = Math.min(Math.max(v * height - 0.5, 0), height - 1);
  const i = 4 * (Math.floor(y) * width + Math.floor(x)), s = x % 1, t = y % 1;
  const right = s ? 4 : 0, down = t ? 4 * width : 0;
  return (1 - t) * ((1 - s) * data[i] + s * data[i + right]) + t * ((1 - s) * data[i + down] + s * data[i + down + right]);
}

function shade(colours, share) {
  const place = Math.min(Math.max(share, 0), 1) * (colours.length - 1), stop = Math.min(Math.floor(place), colours.length - 2);
  return colours[stop].map((from, channel) => from + (place - stop) * (colours[stop + 1][channel] - from));
}

function roundLength(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return +(decade * [1, 2, 5, 10].find((digit) => digit * decade >= least)).toPrecision(1);
}

const longestSide = () => Math.max(...entry.planes.flatMap((plane) => [plane.width, plane.height]));
const gridStep = () => roundLength(longestSide() / 40);

// A painter takes its layers' bytes and gives a pixel's colour and opacity, or nothing. `mm` is the size of a pixel.
const OVERLAYS = {
  g: {
    layers: ["right", "down"],  // The shift in the plane, with 1 to 255 for minus to plus scales.shift.
    key: () => [`A ${gridStep()} mm grid of the moving image, deformed with it`],
    painter([right, down], plane, mm) {
      const unit = entry.scales.shift / 127, step = gridStep(), du = mm / plane.width, dv = mm / plane.height;
      const across = (u, v) => (u * plane.width + unit * (linear(right, u, v) - 128)) / step;
      const upright = (u, v) => (v * plane.height + unit * (linear(down, u, v) - 128)) / step;
      const cover = (place, u, v) => {
        const here = place(u, v), off = Math.abs(here - Math.round(here));
        return off > 0.25 ? 0 : 1.1 - off / Math.hypot(place(u + du, v) - here, place(u, v + dv) - here);
      };
      return (u, v) => {
        const opacity = Math.min(Math.max(cover(across, u, v), cover(upright, u, v)), 0.8);
        return opacity > 0 && [255, 200, 40, opacity];
      };
    },
  },
  j: {
    layers: ["jacobian"],  // 0 for a fold, and 1 to 65 for the logarithm of 1/4 to 4.
    key: () => ["Moving volume per fixed volume, without the affine map; folds are green", VOLUME_COLOURS, ["¼", "½", 1, 2, 4]],
    painter: ([map]) => (u, v) => {
      const share = (linear(map, u, v) - 1) / 64;
      return nearest(map, u, v) ? [...shade(VOLUME_COLOURS, share), Math.min(2.5 * Math.abs(share - 0.5), 0.65)] : [0, 255, 60, 1];
    },
  },
  l: {
    layers: ["labels"],  // 0 for none.
    key: () => [`The outlines of the ${entry.kind === "fuse" ? "fused" : "carried"} labels`],
    painter: ([map], plane, mm) => (u, v) => {
      const label = nearest(map, u, v), du = 1.5 * mm / plane.width, dv = 1.5 * mm / plane.height;
      const differs = (x, y) => nearest(map, Math.max(x, 0), Math.max(y, 0)) !== label;
      if (!label || !(differs(u - du, v) || differs(u + du, v) || differs(u, v - dv) || differs(u, v + dv))) {
        return null;
      }
      // Hues a golden angle apart.
      return [...[0, 1, 2].map((third) => 165 + 130 * Math.cos(2.4 * (label - 1) - third * 2 * Math.PI / 3)), 0.9];
    },
  },
  e: {
    layers: ["error"],  // 0 for no value, and 1 to 64 for 0 to scales.error.
    key: () => ["Error bound (mm)", ERROR_COLOURS, [0, entry.scales.error / 2, `≥ ${entry.scales.error}`]],
    painter: ([map]) => (u, v) => nearest(map, u, v) > 0 && [...shade(ERROR_COLOURS, (linear(map, u, v) - 1) / 63), 0.55],
  },
};

const has = (layer) => entry.planes.length > 0 && layer in entry.planes[0].slices[0];
const shownOverlay = () => (view.overlay && has(OVERLAYS[view.overlay].layers[0]) ? OVERLAYS[view.overlay] : null);
const shownSide = () => (has(view.side) ? view.side : "warped");

// The grey of each byte. A CT's scale lists pairs of Hounsfield units and a byte.
function greysOf(curve) {
  const [, width, level] = CT_WINDOWS[view.window];
  return Uint8ClampedArray.from({ length: 256 }, (_, byte) => {
    if (!curve) {
      return byte;
    }
    const knot = Math.max(curve.findIndex(([, last]) => byte <= last), 1);
    const [[from, first], [to, last]] = curve.slice(knot - 1);
    return 255 * ((from + (byte - first) / (last - first) * (to - from) - level) / width + 0.5);
  });
}

function canvasOf(pixels) {
  const canvas = new OffscreenCanvas(pixels.width, pixels.height);
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

function windowed({ data, width, height }, greys) {
  return canvasOf(new ImageData(data.map((byte, i) => (i % 4 === 3 ? 255 : greys[byte])), width, height));
}

function painted(paint, width, height) {
  const pixels = new ImageData(width, height);
  for (let y = 0; y < height; ++y) {
    for (let x = 0; x < width; ++x) {
      const colour = paint((x + 0.5) / width, (y + 0.5) / height);
      if (colour) {
        colour[3] *= 255;
        pixels.data.set(colour, 4 * (y * width + x));
      }
    }
  }
  return canvasOf(pixels);
}

function annotate(context, plane, slice, width, height, mm, shown) {
  const write = (text, x, y, align, colour = "#e6e9ec") => {
    Object.assign(context, { textAlign: align, fillStyle: colour });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  };
  Object.assign(context, { font: "14px system-ui, sans-serif", lineWidth: 3, lineJoin: "round", textBaseline: "middle" });
  const side = shownSide();
  write(entry.roles[side], 8, 14, "left", side === "fixed" ? "#8fd0ff" : "#ffa64d");
  write(plane.count > 1 ? `${plane.name} ${slice.number}/${plane.count}` : plane.name, width - 8, 14, "right");
  const [left, right, top, bottom] = [-shown.width, shown.width, -shown.height, shown.height].map((length) => length / 2 + 12 * Math.sign(length));
  const places = [[left, 0], [right, 0], [0, top], [0, bottom]];
  [...plane.sides].forEach((letter, i) => write(letter, width / 2 + places[i][0], height / 2 + places[i][1], "center"));
  if (entry.scales[side]) {
    const [name, span, level] = CT_WINDOWS[view.window];
    write(`${name}, W ${span} L ${level}`, width - 8, height - 14, "right");
  }
  const length = roundLength(width * mm / 12);
  write(`${length} mm`, 8, height - 22, "left");
  context.fillRect(8, height - 11, length / mm, 3);
}

// The planes share one scale, unless one is enlarged.
function drawPlane(index, [image, ...maps], overlay, planes) {
  const canvas = canvases[index], plane = entry.planes[index], slice = plane.slices[view.slices[index]];
  const width = canvas.clientWidth, height = canvas.clientHeight;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const mm = Math.max(...planes.flatMap((other) => [other.width / Math.max(width - 44, 9), other.height / Math.max(height - 90, 9)]));
  const shown = { width: Math.ceil(plane.width / mm), height: Math.ceil(plane.height / mm) };
  const place = [Math.round((width - shown.width) / 2), Math.round((height - shown.height) / 2), shown.width, shown.height];
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.scale(devicePixelRatio, devicePixelRatio);
  context.drawImage(windowed(image, greysOf(entry.scales[shownSide()])), ...place);
  if (overlay) {
    const key = [view.overlay, slice.number, mm].join();  // A flicker keeps its overlay.
    if (plane.painted?.key !== key) {
      plane.painted = { key, canvas: painted(overlay.painter(maps, plane, mm), shown.width, shown.height) };
    }
    context.drawImage(plane.painted.canvas, ...place);
  }
  annotate(context, plane, slice, width, height, mm, shown);
}

function showControls(overlay) {
  const slices = !view.picture, mark = results[view.index].mark;
  const states = {  // Whether each button is usable, and whether it is down.
    a: [true, mark === "accepted"], r: [true, mark === "rejected"], " ": [slices && has("fixed")],
    f: [slices && has("fixed"), !!flicker], z: [slices && entry.planes.length > 1, view.enlarged],
    w: [slices && !!(entry.scales.fixed || entry.scales.warped)], p: [!!entry.picture && has("warped"), view.picture],
  };
  for (const [key, { layers }] of Object.entries(OVERLAYS)) {
    states[key] = [slices && has(layers[0]), overlay === OVERLAYS[key]];
  }
  for (const [key, [usable, down]] of Object.entries(states)) {
    Object.assign(buttonOf(key), { disabled: !usable, ariaPressed: down === undefined ? null : String(usable && down) });
  }
  buttonOf("e").hidden = !has("error");
  const [meaning = "", colours, ticks = []] = overlay?.key() ?? [];
  byId("meaning").textContent = meaning;
  byId("bar").style.backgroundImage = colours ? `linear-gradient(to right, ${colours.map((rgb) => `rgb(${rgb})`)})` : "";
  byId("bar").replaceChildren(...ticks.map((tick) => element("span", "", tick)));
}

async function draw() {
  const turn = ++drawing, overlay = view.picture ? null : shownOverlay();
  document.body.ariaBusy = "true";
  showControls(overlay);
  const active = Math.min(view.plane, entry.planes.length - 1);
  const indices = view.picture ? [] : [...entry.planes.keys()].filter((index) => !view.enlarged || index === active);
  const layers = [shownSide(), ...(overlay?.layers ?? [])];
  const bytes = await Promise.all(indices.map((index) =>
    Promise.all(layers.map((layer) => bytesOf(entry.planes[index].slices[view.slices[index]][layer])))));
  if (turn !== drawing) {
    return;
  }
  byId("picture").hidden = !view.picture;
  canvases.forEach((canvas, index) => Object.assign(canvas, { hidden: !indices.includes(index), className: index === active ? "active" : "" }));
  indices.forEach((index, i) => drawPlane(index, bytes[i], overlay, indices.map((other) => entry.planes[other])));
  document.body.ariaBusy = "false";
}

function select(index) {
  results[view.index].row.ariaSelected = "false";
  view.index = Math.min(Math.max(index, 0), results.length - 1);
  const { row, name, status, message } = results[view.index];
  row.ariaSelected = "true";
  row.scrollIntoView({ block: "nearest" });
  const wasFusion = entry?.kind === "fuse";
  entry = JSON.parse(bodies[view.index].textContent);
  if ((entry.kind === "fuse") !== wasFusion) {  // Fused labels are judged on the image.
    Object.assign(view, wasFusion ? { side: "warped", overlay: null } : { side: "fixed", overlay: "l" });
  }
  decoded = new Map();
  view.slices = entry.planes.map((plane) => plane.slices.length >> 1);
  view.picture = !!entry.picture && !has("fixed");
  byId("picture").src = entry.picture ?? "data:,";
  byId("name").textContent = name;
  Object.assign(byId("message"), { className: `status ${status}`, textContent: message });
  byId("notes").textContent = entry.notes.join("\n");
  byId("facts").replaceChildren(...entry.facts.map(([title, value]) => {
    const fact = element("span", "", `${title} `);
    fact.append(element("b", "", typeof value === "number" && !Number.isInteger(value) ? +value.toPrecision(3) : value));
    return fact;
  }));
}

function step(by) {
  const plane = Math.min(view.plane, entry.planes.length - 1);
  if (plane >= 0) {
    view.slices[plane] = Math.min(Math.max(view.slices[plane] + by, 0), entry.planes[plane].slices.length - 1);
  }
}

const swap = () => (view.side = view.side === "fixed" ? "warped" : "fixed");
const stopFlicker = () => (flicker = clearInterval(flicker));
const buttonOf = (key) => document.querySelector(`button[data-key="${key}"]`);

const ACTIONS = {
  arrowdown: () => select(view.index + 1),
  arrowup: () => select(view.index - 1),
  home: () => select(0),
  end: () => select(results.length),
  arrowright: () => step(1),
  arrowleft: () => step(-1),
  " ": () => (stopFlicker(), swap()),
  f: () => (flicker ? stopFlicker() : (flicker = setInterval(() => (swap(), draw()), 500))),
  z: () => (view.enlarged = !view.enlarged),
  w: () => (view.window = (view.window + 1) % CT_WINDOWS.length),
  p: () => (view.picture = !view.picture),
  a: () => setMark("accepted"),
  r: () => setMark("rejected"),
  u: () => setMark(""),
  s: saveMarks,
};
for (const key of Object.keys(OVERLAYS)) {
  ACTIONS[key] = () => (view.overlay = view.overlay === key ? null : key);
}

function act(action) {
  action();
  draw();
}

function start() {
  results.forEach((result, index) => {
    result.mark = withStorage((storage) => storage.getItem(`cudafilters-${version}-${result.id}`)) ?? "";
    result.row = Object.assign(element("li", result.status, ""), { role: "option", onclick: () => act(() => select(index)) });
    result.row.append(element("b", "", result.name), element("span", "status", result.status), element("span", "", ""));
    byId("list").append(result.row);
  });
  canvases.forEach((canvas, index) => {
    const choose = (ACTIONS[index + 1] = () => (view.plane = index));
    canvas.onclick = () => act(choose);
    canvas.onwheel = (event) => (event.preventDefault(), act(() => (choose(), step(Math.sign(event.deltaY)))));
  });
  for (const button of document.querySelectorAll("button")) {
    button.onclick = () => act(ACTIONS[button.dataset.key]);
    button.onmousedown = (event) => event.preventDefault();  // With the focus, it would take the space bar.
  }
  onkeydown = (event) => {
    const key = event.key.toLowerCase(), pressesButton = key === " " && event.target.tagName === "BUTTON";
    if (Object.hasOwn(ACTIONS, key) && !(event.ctrlKey || event.metaKey || event.altKey || pressesButton)) {
      event.preventDefault();
      // A key that is held down must not mark results unseen.
      if (!buttonOf(key)?.disabled && !(event.repeat && buttonOf(key))) {
        act(ACTIONS[key]);
      }
    }
  };
  onresize = draw;
  onbeforeunload = (event) => void (unsaved && event.preventDefault());
  showMarks();
  act(() => select(0));
}

if (results.length) {
  start();
}
