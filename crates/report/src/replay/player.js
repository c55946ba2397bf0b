// Draws `episode`, a serialised Player, under the chosen policy and at the slider's step.
const replay = document.getElementById("replay");
const [films, choice, slider, button] = [".films", "select", "input", "button"].map((part) => replay.querySelector(part));
const canvases = [...replay.querySelectorAll("canvas")];
const STEP_MILLISECONDS = 140;
const MARGIN = { left: 46, right: 6, top: 3, bottom: 28 };
const [INK, NO_DATA] = ["#1a1a1a", "#e4e4e4"];

const chosen = () => episode.searches[choice.selectedIndex];
const span = (axis) => episode.arena[axis][1] - episode.arena[axis][0] + 1;
// A line is drawn as a band.
const aspect = episode.axes === 1 ? 0.15 : Math.max(span(1), span(2)) / span(0);

for (const strip of [episode.plume, ...episode.searches.map((search) => search.beliefs)].flat()) {
  strip.picture = Object.assign(new Image(), { onload: show, src: strip.image });
}

// Takes the number of columns that gives the largest panels on one screen.
function arrange() {
  const [beside, below] = [MARGIN.left + MARGIN.right, MARGIN.top + MARGIN.bottom];
  const others = [".key", ".controls", "figcaption"].map((part) => replay.querySelector(part).offsetHeight);
  const room = innerHeight - others.reduce((a, b) => a + b) - 90;
  const widthWith = (columns) => {
    const across = (replay.clientWidth - 13 * (columns - 1)) / columns - beside;
    const legend = across < 330 ? 40 : 22;
    return Math.min(across, (room / Math.ceil(canvases.length / columns) - below - legend) / aspect);
  };
  const columns = [1, 2, 4].filter((n) => n <= canvases.length).reduce((a, b) => (widthWith(b) > widthWith(a) ? b : a));
  const width = Math.max(Math.floor(widthWith(columns)), 80);
  films.style.gridTemplateColumns = `repeat(${columns}, ${width + beside}px)`;
  for (const canvas of canvases) {
    const size = [width + beside, Math.round(width * aspect) + below];
    [canvas.style.width, canvas.style.height] = size.map((side) => `${side}px`);
    [canvas.width, canvas.height] = size.map((side) => Math.round(side * devicePixelRatio));
  }
  show();
}

function draw(canvas, strip, search, step) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [along, up] = strip.plane;
  const width = canvas.clientWidth - MARGIN.left - MARGIN.right;
  const height = episode.axes === 1 ? width * aspect : (width * span(up)) / span(along);
  const locate = ([x, y]) => [
    MARGIN.left + ((x - episode.arena[along][0] + 0.5) / span(along)) * width,
    MARGIN.top + ((episode.arena[up][1] + 0.5 - y) / span(up)) * height,
  ];
  const frame = [MARGIN.left, MARGIN.top, width, height];
  drawFilm(pen, frame, locate, strip, step);
  drawAxes(pen, frame, locate, strip.plane);
  drawSearchers(pen, (place) => locate([place[along], place[up]]), search, step);
}

function drawFilm(pen, frame, locate, { picture, frames, corners }, step) {
  const [[left, bottom], [right, top]] = corners.map(locate);
  const area = [left, top, right - left, bottom - top];
  const rows = picture.height / frames;
  pen.save();
  pen.rect(...frame);
  pen.clip();
  pen.fillStyle = NO_DATA;
  pen.fill();
  pen.clearRect(...area);
  pen.imageSmoothingEnabled = false;
  if (rows) pen.drawImage(picture, 0, (frames - 1 - Math.min(step, frames - 1)) * rows, picture.width, rows, ...area);
  pen.restore();
}

// Round values of an axis, in the page's unit, at least `gap` pixels apart.
function ticks(axis, pixels, gap) {
  const least = (span(axis) * episode.cell * gap) / pixels;
  const stride = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
  const [first, last] = episode.arena[axis].map((end) => (end * episode.cell) / stride);
  const count = Math.floor(last) - Math.ceil(first) + 1;
  return Array.from({ length: count }, (_, n) => Number(((Math.ceil(first) + n) * stride).toPrecision(6)));
}

function drawAxes(pen, [left, top, width, height], locate, [along, up]) {
  Object.assign(pen, { fillStyle: INK, strokeStyle: INK, font: "11px system-ui, sans-serif", textBaseline: "middle", textAlign: "center" });
  const name = (axis) => `${"xyz"[axis]} (${episode.unit})`;
  const number = (value) => String(value).replace("-", "−");
  pen.strokeRect(left, top, width, height);
  pen.fillText(name(along), left + width / 2, top + height + 21);
  for (const value of ticks(along, width, 36)) {
    const [x] = locate([value / episode.cell, 0]);
    pen.fillRect(x - 0.5, top + height, 1, 3);
    pen.fillText(number(value), x, top + height + 10);
  }
  if (episode.axes === 1) return;
  pen.save();
  pen.rotate(-Math.PI / 2);
  pen.fillText(name(up), -top - height / 2, 6);
  pen.restore();
  pen.textAlign = "right";
  for (const value of ticks(up, height, 20)) {
    const [, y] = locate([0, value / episode.cell]);
    pen.fillRect(left - 3, y - 0.5, 3, 1);
    pen.fillText(number(value), left - 4, y);
  }
}

function drawSearchers(pen, locate, { paths, observations, colours }, step) {
  const paint = (trace, fillStyle, strokeStyle, lineWidth) => {
    Object.assign(pen, { fillStyle, strokeStyle, lineWidth, lineJoin: "round", lineCap: "round" });
    pen.beginPath();
    trace();
    pen.fill();
    pen.stroke();
  };
  const through = (places) => () => places.forEach((place) => pen.lineTo(...place));
  const disc = (place, radius) => () => pen.arc(...place, radius, 0, 2 * Math.PI);
  const walked = paths.map((path) => path.slice(0, step + 1).map(locate));
  walked.forEach((path, searcher) => {
    paint(through(path), "transparent", "#fff", 3.5);
    paint(through(path), "transparent", paths.length > 1 ? colours[searcher] : INK, 1.5);
    paint(() => pen.rect(path[0][0] - 4, path[0][1] - 4, 8, 8), "#fff", INK, 1.2);
    path.filter((_, time) => observations[searcher][time]).forEach((hit) => paint(disc(hit, 3), INK, "#fff", 1));
  });
  paint(through(star(locate([0, 0, 0]), 8)), "#fff", INK, 1.2);
  walked.forEach((path, searcher) => paint(disc(path.at(-1), 5), colours[searcher], "#fff", 1.5));
}

function star([x, y], radius) {
  return Array.from({ length: 11 }, (_, corner) => {
    const reach = corner % 2 ? 0.43 * radius : radius;
    const angle = (corner * Math.PI) / 5;
    return [x + reach * Math.sin(angle), y - reach * Math.cos(angle)];
  });
}

function show() {
  const search = chosen();
  slider.max = search.paths[0].length - 1;
  const step = slider.valueAsNumber;
  [...episode.plume, ...search.beliefs].forEach((strip, index) => draw(canvases[index], strip, search, step));
  const hit = search.observations.some((levels) => levels[step]);
  const event = step === search.moves ? (search.found ? ": found" : ": failed") : hit ? ": hit" : "";
  const seconds = search.seconds_per_move ? ` (${Number((step * search.seconds_per_move).toPrecision(3))} s)` : "";
  replay.querySelector("output").value = `Move ${step} of ${search.moves}${seconds}${event}`;
}

let timer = null;
function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(advance, STEP_MILLISECONDS) : null;
  button.textContent = playing ? "Pause" : "Play";
}

function advance() {
  slider.stepUp();
  show();
  if (slider.value === slider.max) setPlaying(false);
}

button.onclick = () => {
  if (slider.value === slider.max) slider.value = 0;
  setPlaying(timer === null);
};
slider.oninput = () => {
  setPlaying(false);
  show();
};
choice.oninput = show;
addEventListener("resize", arrange);
// Going Back may restore the controls after this script has run.
addEventListener("pageshow", () => setTimeout(arrange));
arrange();
