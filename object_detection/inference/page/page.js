// Takes pictures from a file or the camera to the detector of detector.js, and shows its answers.
// `openDetector(settings)` gives {where, threshold, detect}, and `detect(bitmap, file, least)`
// gives entries like those of detections.json. A frame of the camera has no file.
"use strict";

const SHORTEST_SIDE = 640, LONGEST_SIDE = 1600; // Of the canvas's longer side.
const LOWEST_SCORE = 0.05;

const element = (id) => document.getElementById(id);
let settings, detector;
let shown = null; // {bitmap, detections, milliseconds}
let turn = 0; // Grows with each new source, so that a late answer for an older one is dropped.
let stream = null;

function say(text, isFault = false) {
  element("status").textContent = text;
  element("status").classList.toggle("note", isFault);
}

const colorOf = (entry) => settings.classes[entry.category_id]?.color ?? "#ccc";
const percent = (score) => `${Math.round(100 * score)}%`;

function draw(bitmap, detections) {
  const canvas = element("picture"), side = Math.max(bitmap.width, bitmap.height);
  const scale = Math.min(Math.max(side, SHORTEST_SIDE), LONGEST_SIDE) / side;
  canvas.width = Math.ceil(bitmap.width * scale);
  canvas.height = Math.ceil(bitmap.height * scale);
  const context = canvas.getContext("2d"), unit = (side * scale) / SHORTEST_SIDE;
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  context.lineWidth = 2 * unit;
  context.font = `${12 * unit}px system-ui, sans-serif`;
  context.textBaseline = "middle";
  for (const entry of [...detections].reverse()) { // The best ends on top.
    const [x, y, width, height] = entry.bbox.map((value) => value * scale);
    const text = `${entry.category_name} ${percent(entry.score)}`;
    const tagWidth = context.measureText(text).width + 6 * unit, tagHeight = 16 * unit;
    const left = Math.max(Math.min(x - unit, canvas.width - tagWidth), 0);
    const top = Math.max(y - tagHeight, 0);
    context.strokeStyle = context.fillStyle = colorOf(entry);
    context.strokeRect(x, y, width, height);
    context.fillRect(left, top, tagWidth, tagHeight);
    context.fillStyle = "black";
    context.fillText(text, left + 3 * unit, top + tagHeight / 2);
  }
}

function list(detections) {
  const body = element("found").tBodies[0];
  body.replaceChildren();
  for (const entry of detections) {
    const row = body.insertRow();
    row.style.setProperty("--color", colorOf(entry));
    const cells = [entry.category_name, percent(entry.score), entry.bbox.map(Math.round).join(", ")];
    for (const text of cells) row.insertCell().textContent = text;
  }
}

function render() {
  const least = element("threshold").valueAsNumber;
  element("least").textContent = percent(least);
  element("picture").hidden = element("found").hidden = !shown;
  element("stage").classList.toggle("filled", Boolean(shown));
  if (!shown) return;
  const kept = shown.detections.filter((entry) => entry.score >= least);
  draw(shown.bitmap, kept);
  list(kept);
  say(`${kept.length} detection${kept.length === 1 ? "" : "s"}, in ${shown.milliseconds} ms.`);
  document.dispatchEvent(new CustomEvent("detections", { detail: kept }));
}

function show(next) {
  shown?.bitmap.close();
  shown = next;
  render();
}

async function detect(bitmap, file, ownTurn) {
  const started = performance.now();
  const detections = await detector.detect(bitmap, file, Number(element("threshold").min));
  if (ownTurn !== turn) return bitmap.close();
  show({ bitmap, detections, milliseconds: Math.round(performance.now() - started) });
}

function endSource() {
  stream?.getTracks().forEach((track) => track.stop());
  stream = null;
  element("camera").textContent = "Use the camera";
  return ++turn;
}

function fail(ownTurn, text) {
  if (ownTurn !== turn) return;
  endSource();
  show(null);
  say(text, true);
}

async function useFile(file) {
  if (!file || !detector) return;
  const ownTurn = endSource();
  say("Detecting.");
  try {
    // Models are trained on the stored values, without a file's colour profile.
    const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => {
      throw new Error("This browser cannot read it as a picture.");
    });
    await detect(bitmap, file, ownTurn);
  } catch (error) {
    fail(ownTurn, `${file.name}: ${error.message}`);
  }
}

async function useCamera() {
  const ownTurn = endSource();
  try {
    if (!navigator.mediaDevices) throw new Error("Browsers allow it only on HTTPS and localhost.");
    const opened = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
    if (ownTurn !== turn) return opened.getTracks().forEach((track) => track.stop());
    stream = opened;
    element("camera").textContent = "Stop the camera";
    const video = document.createElement("video");
    await Object.assign(video, { srcObject: stream, muted: true, playsInline: true }).play();
    while (ownTurn === turn) {
      if (!stream.active) throw new Error("It was disconnected.");
      await detect(await createImageBitmap(video), null, ownTurn);
      await new Promise(requestAnimationFrame); // It rests while the tab is hidden.
    }
  } catch (error) {
    fail(ownTurn, `The camera cannot be used: ${error.message}`);
  }
}

async function readJson(path) {
  const response = await fetch(path, { cache: "no-cache" });
  if (!response.ok) throw new Error(`The server answers ${response.status} for ${path}.`);
  return response.json();
}

function listen() {
  element("choose").onclick = () => element("file").click();
  element("file").onchange = ({ target }) => {
    useFile(target.files[0]);
    target.value = ""; // So that the same file can be chosen again.
  };
  element("camera").onclick = () => (stream ? endSource() : useCamera());
  element("threshold").oninput = render;
  document.onpaste = (event) => useFile(event.clipboardData.files[0]);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    useFile(event.dataTransfer.files[0]);
  };
}

async function start() {
  element("unserved").hidden = true;
  element("app").hidden = false;
  listen();
  try {
    settings = await readJson("web/settings.json");
    detector = await openDetector(settings);
  } catch (error) {
    return say(`The model cannot be loaded: ${error.message}`, true);
  }
  element("where").textContent = detector.where;
  element("threshold").min = Math.min(LOWEST_SCORE, detector.threshold);
  element("threshold").value = detector.threshold;
  element("controls").disabled = false;
  render();
  say("Ready.");
}

if (location.protocol !== "file:") start();
