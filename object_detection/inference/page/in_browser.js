// Detects with ONNX Runtime Web, in a worker, so that the page stays responsive.
"use strict";

const MODEL = "model_web.onnx";
const MOST_PIXELS = 4096 * 4096; // Larger pictures shrink first: phones have no larger canvas.

// Gives a function that sends the worker a message, and resolves to its answer.
function startWorker() {
  // Only a worker that is made from a blob keeps the page's ban on other hosts.
  const script = `importScripts(${JSON.stringify(new URL("web/worker.js", location))});`;
  const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  const waiting = []; // It answers in order.
  worker.onmessage = ({ data }) => {
    const { resolve, reject } = waiting.shift();
    if ("error" in data) reject(new Error(data.error));
    else resolve(data.answer);
  };
  worker.onerror = ({ message }) => waiting.splice(0).forEach(({ reject }) => reject(new Error(message)));
  return (message, transfer = []) =>
    new Promise((resolve, reject) => {
      waiting.push({ resolve, reject });
      worker.postMessage(message, transfer);
    });
}

function pixelsOf(bitmap) {
  const scale = Math.min(Math.sqrt(MOST_PIXELS / (bitmap.width * bitmap.height)), 1);
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.floor(side * scale) || 1);
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0, width, height);
  return { rgba: context.getImageData(0, 0, width, height).data, width, height };
}

async function openDetector(settings) {
  const description = await readJson(`${MODEL}.json`), ask = startWorker();
  await ask({ model: new URL(MODEL, location).href, folder: new URL("web/", location).href });
  return {
    where: "The model runs in this browser. No picture leaves your device.",
    threshold: description.threshold ?? settings.threshold,
    async detect(bitmap, file, least) {
      const pixels = pixelsOf(bitmap), { width, height } = bitmap;
      return (await ask(pixels, [pixels.rgba.buffer]))
        .filter(({ score, box }) => score >= least && box.every(Number.isFinite))
        // A published detector has outputs that stand for no class.
        .filter(({ id }) => id in settings.classes || !description.pretrained)
        .sort((first, second) => second.score - first.score)
        .map(({ id, score, box: [top, left, bottom, right] }) => ({
          category_id: id,
          category_name: settings.classes[id]?.name ?? `class ${id}`,
          bbox: [left * width, top * height, (right - left) * width, (bottom - top) * height],
          score,
        }));
    },
  };
}
